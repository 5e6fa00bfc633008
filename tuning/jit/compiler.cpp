#include "tuning/jit/compiler.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "support/join.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/nvcc.hpp"
#include "tuning/jit/nvrtc.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// Compilers read headers from disk, so an edit would pass for the code that the job stands for.
void check_headers(const CompileJob& job) {
  for (const auto& [path, digest] : job.headers) {
    if (digest_of_file(path) != digest)
      throw InputError(path + ": has changed since the kernel's source was read; run again");
  }
}

}  // namespace

std::unique_ptr<ICompiler> make_compiler(CompilerKind kind,
                                         const std::filesystem::path& own_folder) {
  if (kind == CompilerKind::Nvcc) return std::make_unique<Nvcc>();
  return std::make_unique<Nvrtc>(own_folder);
}

std::string cache_key(const CompileJob& job, const std::string& compiler_title) {
  // Raise it when an entry's layout changes, or what stands in for the standard headers.
  constexpr int entry_layout = 3;
  std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}\n", entry_layout, compiler_title,
                  fmt::join(job.kernels, "\n"), fmt::join(job.options, "\n"), digest_of(job.text));
  for (const HeaderState& header : job.headers) key += header.digest + "\n";
  return key;
}

Compilation compile_once(const CompileJob& job, const ICompiler& compiler,
                         const KernelCache& cache) {
  const std::string key = cache_key(job, compiler.title());
  if (auto found = job.is_cacheable ? cache.find(key) : std::nullopt)
    return {*std::move(found), true};
  Compilation made;
  try {
    made.kernel = compiler.compile(job);
  } catch (const CompileFailure&) {
    check_headers(job);
    throw;
  }
  check_headers(job);
  try {
    if (job.is_cacheable) cache.keep(key, made.kernel);
  } catch (const std::system_error& error) {
    made.cache_fault =
        fmt::format("{}: compiled kernels cannot be kept there ({}); set LAUNCHFIT_CACHE_DIR",
                    cache.folder().string(), error.code().message());
  }
  return made;
}

}  // namespace launchfit::detail::inline tuning
