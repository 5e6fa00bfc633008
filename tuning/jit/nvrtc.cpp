#include "tuning/jit/nvrtc.hpp"

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <filesystem>

#include <launchfit/errors.hpp>
#include "gpu/nvrtc_library.hpp"
#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/jit/compiler_output.hpp"
#include "tuning/jit/host_headers.hpp"
#include "tuning/jit/macro_guard.hpp"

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

bool mentions(const std::string& text, std::initializer_list<const char*> phrases) {
  return std::ranges::any_of(
      phrases, [&](const char* phrase) { return text.find(phrase) != std::string::npos; });
}

/// Changes the job in a way that may answer these errors, if one is left to try. nvcc starts every
/// source with some headers, and takes functions that have no `__device__`. Neither is done
/// unasked, since a source that was written for NVRTC may define the same names itself.
bool come_closer_to_nvcc(CompileJob& job, const std::string& errors) {
  const auto start_with = [&](const std::string& line) {
    if (job.text.find(line + "#line 1\n") != std::string::npos) return false;
    job.text.insert(0, line + "#line 1\n");
    return true;
  };
  const std::string for_device = "--device-as-default-execution-space";
  if (mentions(errors, {"JIT mode"}) && std::ranges::count(job.options, for_device) == 0) {
    job.options.insert(job.options.begin(), for_device);
    return true;
  }
  const bool lacks_mathematics =
      mentions(errors, {"namespace \"std\" has no member", "more than one instance"});
  if (!lacks_mathematics && !mentions(errors, {"is undefined", "name followed by \"::\""}))
    return false;
  std::string implicit = "typedef unsigned long ulong;\n";
  for (const char* const name :
       {"cuda_runtime.h", "math.h", "stdlib.h", "limits.h", "stdint.h", "stddef.h"}) {
    job.foreign_headers.emplace_back(name);
    implicit += fmt::format("#include <{}>\n", name);
  }
  return start_with(implicit) || (lacks_mathematics && start_with(all_of_cmath));
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(),
                         [](const std::string& text) { return text.c_str(); });
  return pointers;
}

}  // namespace

Nvrtc::Nvrtc(const std::filesystem::path& own_folder) : calls_(std::make_shared<const Calls>()) {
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
    toolkit_headers_ = {headers.lexically_normal(), headers.lexically_normal() / "cccl"};
    // NVIDIA's wheels for CUDA 12 have a folder for each part of the toolkit.
    for (const char* const wheel : {"cuda_cccl", "cuda_nvcc"}) {
      const std::filesystem::path more = headers / "../.." / wheel / "include";
      if (std::error_code unknown; std::filesystem::exists(more, unknown))
        toolkit_headers_.push_back(more.lexically_normal());
    }
    for (const std::filesystem::path& each : toolkit_headers_)
      own_options_.push_back("-I" + each.string());
    break;
  }
  // Its own cache goes through the driver, and so starts CUDA.
  if (std::pair{major, minor} >= std::pair{12, 9}) own_options_.emplace_back("--no-cache");
  if (std::pair{major, minor} >= std::pair{12, 8}) precompiled_folder_ = own_folder;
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
        "NVRTC {} cannot compile with {} ({}); correct the problem's options or the architecture, "
        "or set \"compiler: nvcc\" for an option of nvcc's",
        version_, in_quotes(fmt::format("{}", fmt::join(job.options, " "))), errors);
  }
  return fmt::format(
      "NVRTC {} cannot compile for {}, only for sm_{}; for such a GPU, build Launchfit with {} "
      "CUDA Toolkit",
      version_, last.substr(last.find('=') + 1), fmt::join(known, ", sm_"),
      wanted < known.front() ? "an older" : "a newer");
}

std::optional<std::filesystem::path> Nvrtc::toolkit_header(const std::string& name) const {
  for (const std::filesystem::path& folder : toolkit_headers_) {
    if (std::error_code unknown; std::filesystem::is_regular_file(folder / name, unknown))
      return folder / name;
  }
  return std::nullopt;
}

std::map<std::string, std::string> Nvrtc::headers_for(const CompileJob& job) const {
  std::map<std::string, std::string> headers = job.cleaned_headers;
  headers[macros_header] = macro_definitions(job);
  for (const std::string& name : job.foreign_headers) {
    if (const auto text = host_header(name, std::bind_front(&Nvrtc::toolkit_header, this))) {
      headers["launchfit/" + name] = *text;
      headers[name] = without_macros(job, fmt::format("#include \"launchfit/{}\"", name));
    } else if (const auto file = toolkit_header(name)) {
      headers[name] = without_macros(job, fmt::format("#include \"{}\"", file->string()));
    }
  }
  return headers;
}

std::string Nvrtc::advice_on(const std::string& errors) const {
  const bool lacks_header =
      mentions(errors, {"cannot open source file", "could not open source file"});
  if (lacks_header && !toolkit_header("cuda/std/cstdint"))
    return ". The CUDA Toolkit's headers were not found; install them, and set CUDA_HOME";
  if (lacks_header || mentions(errors, {"JIT mode", "host function", "__host__", "execution space",
                                        "namespace \"std\""}))
    return ". NVRTC compiles device code alone; for host code or its headers, set \"compiler: "
           "nvcc\"";
  if (mentions(errors, {"is undefined", "more than one instance", "specializ"}))
    return ". If nvcc takes this file, set \"compiler: nvcc\"";
  if (mentions(errors, {R"(expected a "," or ">")", "expected an identifier"}))
    return ". A tuned parameter is a macro, so nothing in the source may be declared with its name";
  return "";
}

CompiledKernel Nvrtc::compile(const CompileJob& job) const {
  CompileJob attempt = job;
  std::optional<std::string> about_host_code;
  while (true) {
    try {
      return compile_as_given(attempt);
    } catch (const CompileFailure& failure) {
      if (mentions(failure.what(), {"JIT mode"}) && !about_host_code)
        about_host_code = failure.what();
      if (!come_closer_to_nvcc(attempt, failure.what()))
        throw CompileFailure(about_host_code.value_or(failure.what()));
    }
  }
}

CompiledKernel Nvrtc::compile_as_given(const CompileJob& job) const {
  const Calls& calls = *calls_;
  const std::map<std::string, std::string> headers = headers_for(job);
  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  for (const auto& [name, text] : headers) {
    header_names.push_back(name.c_str());
    header_texts.push_back(text.c_str());
  }
  std::vector<std::string> options = own_options_;
  for (const std::string& folder : job.include_folders)
    options.insert(options.end() - std::ssize(own_options_), "-I" + folder);
  if (std::error_code fault;
      !precompiled_folder_.empty() && mentions(job.text, {end_of_precompiled})) {
    std::filesystem::create_directory(precompiled_folder_, fault);
    if (!fault)
      std::filesystem::permissions(precompiled_folder_, std::filesystem::perms::owner_all, fault);
    if (!fault)
      options.insert(options.end(), {"--pch", "--pch-dir=" + precompiled_folder_.string()});
  }
  options.insert(options.end(), job.options.begin(), job.options.end());

  nvrtcProgram program = nullptr;
  calls.check(calls.create(&program, job.text.c_str(), job.path.c_str(),
                           static_cast<int>(header_names.size()), header_texts.data(),
                           header_names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(calls.destroy)> owner{&program, calls.destroy};
  for (const std::string& kernel : job.kernels)
    calls.check(calls.add_name(program, kernel.c_str()));
  const nvrtcResult result =
      calls.compile(program, static_cast<int>(options.size()), pointers_to(options).data());
  const auto log = calls.fetch<std::string>(program, calls.log_size, calls.log);
  if (result != NVRTC_SUCCESS) {
    std::string errors = errors_in(log);
    if (errors.empty()) errors = calls.error_text(result);
    if (result != NVRTC_ERROR_INVALID_OPTION) throw CompileFailure(errors + advice_on(errors));
    throw InputError(option_fault(job, errors));
  }
  std::vector<std::string> symbols;
  for (const std::string& kernel : job.kernels) {
    const char* symbol = nullptr;
    calls.check(calls.lowered_name(program, kernel.c_str(), &symbol));
    symbols.emplace_back(symbol);
  }
  auto cubin = calls.fetch<std::vector<std::uint8_t>>(program, calls.cubin_size, calls.cubin);
  if (cubin.empty())
    throw InputError(
        "the problem's options leave NVRTC with no machine code to give; remove -dlto and the "
        "like");
  return compiled_kernel(
      std::move(cubin), calls.fetch<std::string>(program, calls.ptx_size, calls.ptx), symbols, log);
}

}  // namespace launchfit::detail::inline tuning
