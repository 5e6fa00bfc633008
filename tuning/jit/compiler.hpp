#pragma once

#include <memory>

#include "tuning/jit/cache.hpp"

namespace launchfit::detail::inline tuning {

/// It never starts CUDA, so a fork may follow. Thread-safe.
class ICompiler {
 public:
  virtual ~ICompiler() = default;

  /// As `NVRTC 13.0.88`. Journals store it.
  [[nodiscard]] virtual std::string title() const = 0;
  /// Throws CompileFailure, or InputError for an option that it refuses.
  [[nodiscard]] virtual CompiledKernel compile(const CompileJob& job) const = 0;
};

/// NVRTC keeps precompiled headers in `own_folder`, if that is given. It is for this process alone.
/// Throws DeviceError if there is no such compiler.
std::unique_ptr<ICompiler> make_compiler(CompilerKind kind,
                                         const std::filesystem::path& own_folder = {});

struct Compilation {
  CompiledKernel kernel{};
  bool was_cached = false;
  std::string cache_fault{};  ///< Why it could not be kept, for a warning.
};

/// All that decides a job's result, but for where its files lie.
std::string cache_key(const CompileJob& job, const std::string& compiler_title);

/// Throws what `ICompiler::compile` does, and InputError if a header has changed since the job was
/// made.
Compilation compile_once(const CompileJob& job, const ICompiler& compiler,
                         const KernelCache& cache);

}  // namespace launchfit::detail::inline tuning
