#pragma once

#include "tuning/jit/cache.hpp"
#include "tuning/jit/nvrtc.hpp"

namespace launchfit::detail::inline tuning {

struct Compilation {
  CompiledKernel kernel{};
  bool was_cached = false;
  std::string cache_fault{};  ///< Why it could not be kept, for a warning.
};

/// All that decides a job's result, but for where its files lie.
std::string cache_key(const CompileJob& job, const std::string& nvrtc_version);

/// Throws what `Nvrtc::compile` does, and InputError if a header has changed since the job was
/// made.
Compilation compile_once(const CompileJob& job, const Nvrtc& nvrtc, const KernelCache& cache);

}  // namespace launchfit::detail::inline tuning
