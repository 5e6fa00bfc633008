#include "tuning/jit/compiler.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "tuning/formats/digest.hpp"
#include "tuning/jit/host_headers.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// NVRTC reads headers from disk, so an edit would pass for the code that the job stands for.
void check_headers(const CompileJob& job) {
  for (const auto& [path, digest] : job.headers) {
    if (digest_of_file(path) != digest)
      throw InputError(path + ": has changed since the kernel's source was read; run again");
  }
}

}  // namespace

std::string cache_key(const CompileJob& job, const std::string& nvrtc_version) {
  constexpr int entry_layout = 2;
  std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n", entry_layout, nvrtc_version, job.kernel,
                                fmt::join(job.options, "\n"), digest_of(job.text));
  for (const HeaderState& header : job.headers) key += header.digest + "\n";
  for (const std::string& name : job.foreign_headers) {
    const char* const text = host_header(name);
    key += digest_of(text == nullptr ? name : name + text) + "\n";
  }
  return key;
}

Compilation compile_once(const CompileJob& job, const Nvrtc& nvrtc, const KernelCache& cache) {
  const std::string key = cache_key(job, nvrtc.version());
  if (auto found = job.is_cacheable ? cache.find(key) : std::nullopt)
    return {*std::move(found), true};
  Compilation made;
  try {
    made.kernel = nvrtc.compile(job);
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
