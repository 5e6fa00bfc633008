#include "tuning/jit/nvcc.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "gpu/shared_library.hpp"
#include "support/files.hpp"
#include "support/join.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tuning/jit/compiler_output.hpp"
#include "tuning/jit/macro_guard.hpp"

namespace launchfit::detail::inline tuning {

namespace {

constexpr std::size_t max_output_mebibytes = 1024;
constexpr std::string_view pointer_place = "the kernel named in the problem";
constexpr std::string_view pointer_name = "launchfit_kernel_pointer_";

/// Taking a kernel's address instantiates a template, and shows its symbol in the PTX.
std::string with_kernel_pointers(const CompileJob& job) {
  std::string text = job.text;
  for (std::size_t i = 0; i < job.kernels.size(); ++i)
    text += fmt::format("#line 1 \"{}\"\n__device__ auto* {}{} = {};\n", pointer_place,
                        pointer_name, i, job.kernels[i]);
  return text;
}

/// Takes those pointers out of the PTX again, and gives the symbols that they held.
std::vector<std::string> take_symbols(std::string& ptx, const CompileJob& job) {
  std::vector<std::string> symbols;
  for (const std::string& kernel : job.kernels) {
    const std::string opening = fmt::format("{}{} = ", pointer_name, symbols.size());
    const std::size_t at = ptx.find(opening);
    if (at == std::string::npos)
      throw CompileFailure(in_quotes(kernel) + " is not a __global__ function");
    const std::size_t start = ptx.rfind('\n', at);
    const std::size_t end = ptx.find(';', at);
    symbols.push_back(ptx.substr(at + opening.size(), end - at - opening.size()));
    ptx.erase(start, end + 1 - start);
  }
  return symbols;
}

/// The job's options as separate words, so `-D NAME` is two.
Words option_words(const CompileJob& job) {
  Words words;
  for (const std::string& option : job.options) {
    const std::size_t gap = option.find_first_of(" =");
    const bool is_pair = gap != std::string::npos && option[gap] == ' ';
    words.push_back(is_pair ? option.substr(0, gap) : option);
    if (is_pair) words.emplace_back(trimmed(std::string_view{option}.substr(gap)));
  }
  return words;
}

}  // namespace

Nvcc::Nvcc() {
  std::vector<std::filesystem::path> folders = toolkit_folders({"bin"});
  folders.insert(folders.begin(), "");
  for (const std::filesystem::path& folder : folders) {
    try {
      program_ = folder / "nvcc";
      const std::string text = output_of({program_, "--version"});
      const std::size_t start = text.find(", V") + 3;
      title_ = "nvcc " + text.substr(start, text.find('\n', start) - start);
      return;
    } catch (const Error&) {
      continue;
    }
  }
  throw DeviceError(
      "\"compiler: nvcc\" needs nvcc, which was not found; put it on PATH, or set CUDA_HOME");
}

CompiledKernel Nvcc::compile(const CompileJob& job) const {
  const ScratchFolder scratch;
  scratch.write("source/launchfit_source.cu", with_kernel_pointers(job));
  scratch.write(std::string{"wrappers/"} + macros_header, macro_definitions(job));
  for (const std::string& name : job.foreign_headers) {
    if (!name.empty() && !name.starts_with('/') && name.find("..") == std::string::npos)
      scratch.write("wrappers/" + name, without_macros(job, "#include_next <" + name + ">"));
  }
  // nvcc passes paths through a shell, so it gets links with plain names.
  std::vector<std::string> folders{std::filesystem::path{job.path}.parent_path()};
  folders.insert(folders.end(), job.include_folders.begin(), job.include_folders.end());
  const auto link_to = [&](std::size_t i) {
    return (scratch.path() / fmt::format("include{}", i)).string();
  };
  Words common{program_, "-I" + (scratch.path() / "wrappers").string()};
  for (std::size_t i = 0; i < folders.size(); ++i) {
    std::filesystem::create_directory_symlink(folders[i], link_to(i));
    common.push_back((i == 0 ? "-Xcompiler=-iquote" : "-I") + link_to(i));
  }
  std::ranges::copy(option_words(job), std::back_inserter(common));

  const auto run = [&](const char* phase, const char* from, const char* to) {
    Words words = common;
    words.insert(words.end(), {phase, scratch.path() / from, "-o", scratch.path() / to});
    const ProgramResult result = run_to_end(words);
    std::string log = result.errors + result.output;
    for (std::size_t i = 0; i < folders.size(); ++i)
      log = with_replaced(log, link_to(i) + "/", folders[i] + "/");
    if (result.wait_status == 0) return log;
    const std::string errors = errors_in(log);
    if (errors.starts_with(pointer_place))
      throw CompileFailure(errors +
                           ". It must name one __global__ function, with any template arguments");
    if (errors.starts_with("nvcc fatal")) {
      throw InputError(fmt::format(
          "{} cannot compile with {} ({}); correct the problem's options, or the architecture",
          title_, in_quotes(fmt::format("{}", fmt::join(job.options, " "))), errors));
    }
    throw CompileFailure(
        errors.empty() ? "nvcc " + failure_in(result.wait_status) + ": " + in_quotes(log) : errors);
  };
  const std::string log = run("--ptx", "source/launchfit_source.cu", "first.ptx");
  std::string ptx = read_file(scratch.path() / "first.ptx", max_output_mebibytes);
  const std::vector<std::string> symbols = take_symbols(ptx, job);
  scratch.write("kernel.ptx", ptx);
  run("--cubin", "kernel.ptx", "kernel.cubin");
  const std::string cubin = read_file(scratch.path() / "kernel.cubin", max_output_mebibytes);
  return compiled_kernel({cubin.begin(), cubin.end()}, ptx, symbols, log);
}

}  // namespace launchfit::detail::inline tuning
