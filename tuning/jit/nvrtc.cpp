#include "tuning/jit/nvrtc.hpp"

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <filesystem>

#include <launchfit/errors.hpp>
#include "gpu/nvrtc_library.hpp"
#include "support/text.hpp"
#include "tuning/jit/host_headers.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/jit/variables.hpp"

namespace launchfit::detail::inline tuning {

struct Nvrtc::Calls : NvrtcLibrary {
  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) throw CompileFailure(error_text(result));
  }

  template <typename Bytes>
  Bytes fetch(nvrtcProgram program, decltype(&nvrtcGetPTXSize) measure,
              decltype(&nvrtcGetPTX) copy) const {
    std::size_t size = 0;
    check(measure(program, &size));
    Bytes bytes(size, 0);
    if (size > 0) check(copy(program, reinterpret_cast<char*>(bytes.data())));
    return bytes;
  }
};

namespace {

/// The first few errors, without the warnings and the quoted source.
std::string errors_in(const std::string& log, const char* otherwise) {
  constexpr std::size_t most_lines = 3;
  constexpr std::size_t longest_line = 300;
  std::vector<std::string> errors;
  for (const std::string& line : split(log.substr(0, log.find('\0')), '\n')) {
    const bool is_error =
        line.find("error:") != std::string::npos || line.find("error #") != std::string::npos ||
        line.find("error   :") != std::string::npos || line.find("fatal   :") != std::string::npos;
    if (is_error && errors.size() < most_lines) errors.push_back(line.substr(0, longest_line));
  }
  return errors.empty() ? otherwise : fmt::format("{}", fmt::join(errors, "; "));
}

std::vector<std::string> redefinitions_in(const std::string& log) {
  constexpr std::string_view warning = "incompatible redefinition of macro \"";
  std::vector<std::string> names;
  for (std::size_t at = log.find(warning); at != std::string::npos; at = log.find(warning, at)) {
    at += warning.size();
    names.push_back(log.substr(at, log.find('"', at) - at));
  }
  return names;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(),
                         [](const std::string& text) { return text.c_str(); });
  return pointers;
}

}  // namespace

Nvrtc::Nvrtc() : calls_(std::make_shared<const Calls>()) {
  int major = 0;
  int minor = 0;
  calls_->version(&major, &minor);
  Dl_info loaded{};
  ::dladdr(reinterpret_cast<void*>(calls_->version), &loaded);
  const std::filesystem::path file = std::filesystem::canonical(loaded.dli_fname);
  version_ = fmt::format("{}.{}", major, minor);
  if (const std::string name = file.filename().string();
      name.find(".so." + version_) != std::string::npos)
    version_ = name.substr(name.find(version_));

  // NVRTC asks for this by name alone, which fails where its folder is not on the search path.
  const std::filesystem::path folder = file.parent_path();
  ::dlopen((folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(),
           RTLD_NOW | RTLD_LOCAL);

  std::vector<std::filesystem::path> header_folders = toolkit_folders({"include"});
  // The second is where a distribution's packages keep them.
  header_folders.insert(header_folders.begin(), {folder / "../include", folder / "../../include"});
  for (const std::filesystem::path& headers : header_folders) {
    if (std::error_code unknown; !std::filesystem::exists(headers / "cuda_fp16.h", unknown))
      continue;
    toolkit_headers_ = headers.lexically_normal().string();
    own_options_ = {"-I" + toolkit_headers_, "-I" + toolkit_headers_ + "/cccl"};
    break;
  }
  // Its own cache goes through the driver, and so starts CUDA.
  if (std::pair{major, minor} >= std::pair{12, 9}) own_options_.emplace_back("--no-cache");
}

std::string Nvrtc::option_fault(const CompileJob& job, const std::string& errors) const {
  int count = 0;
  calls_->architecture_count(&count);
  std::vector<int> known(static_cast<std::size_t>(count));
  calls_->architectures(known.data());
  const std::string& last = job.options.back();
  const auto wanted =
      static_cast<int>(std::strtol(last.substr(last.rfind('_') + 1).c_str(), nullptr, 10));
  if (known.empty() || std::ranges::count(known, wanted) != 0) {
    return fmt::format(
        "NVRTC {} cannot compile with {} ({}); correct the problem's options, or the architecture",
        version_, in_quotes(fmt::format("{}", fmt::join(job.options, " "))), errors);
  }
  return fmt::format(
      "NVRTC {} cannot compile for {}, only for sm_{}; for such a GPU, build Launchfit with {} "
      "CUDA Toolkit",
      version_, last.substr(last.find('=') + 1), fmt::join(known, ", sm_"),
      wanted < known.front() ? "an older" : "a newer");
}

CompiledKernel Nvrtc::compile(const CompileJob& job) const {
  const Calls& calls = *calls_;
  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  for (const std::string& name : job.foreign_headers) {
    if (const char* const text = host_header(name)) {
      header_names.push_back(name.c_str());
      header_texts.push_back(text);
    }
  }
  std::vector<std::string> options;
  options.reserve(job.include_folders.size());
  for (const std::string& folder : job.include_folders) options.push_back("-I" + folder);
  options.insert(options.end(), own_options_.begin(), own_options_.end());
  options.insert(options.end(), job.options.begin(), job.options.end());

  nvrtcProgram program = nullptr;
  calls.check(calls.create(&program, job.text.c_str(), job.path.c_str(),
                           static_cast<int>(header_names.size()), header_texts.data(),
                           header_names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(calls.destroy)> owner{&program, calls.destroy};
  calls.check(calls.add_name(program, job.kernel.c_str()));
  const nvrtcResult result =
      calls.compile(program, static_cast<int>(options.size()), pointers_to(options).data());
  const auto log = calls.fetch<std::string>(program, calls.log_size, calls.log);
  if (result != NVRTC_SUCCESS) {
    const std::string errors = errors_in(log, calls.error_text(result));
    if (!toolkit_headers_.empty() && errors.starts_with(toolkit_headers_))
      throw CompileFailure(errors +
                           ". A parameter's macro may clash with a name in that header; name "
                           "parameters in capitals");
    if (result != NVRTC_ERROR_INVALID_OPTION) throw CompileFailure(errors);
    throw InputError(option_fault(job, errors));
  }
  const char* symbol = nullptr;
  calls.check(calls.lowered_name(program, job.kernel.c_str(), &symbol));
  CompiledKernel kernel{
      calls.fetch<std::vector<std::uint8_t>>(program, calls.cubin_size, calls.cubin), symbol};
  if (kernel.cubin.empty())
    throw InputError(
        "the problem's options leave NVRTC with no machine code to give; remove -dlto and the "
        "like");
  const auto ptx = calls.fetch<std::string>(program, calls.ptx_size, calls.ptx);
  kernel.signature = read_signature(ptx, kernel.symbol);
  kernel.variables = read_variables(ptx);
  kernel.redefined_macros = redefinitions_in(log);
  return kernel;
}

}  // namespace launchfit::detail::inline tuning
