#pragma once

#include <map>
#include <mutex>
#include <variant>

#include <launchfit/source_kernel.hpp>
#include "service/variants/store.hpp"
#include "tuning/jit/compiler.hpp"
#include "tuning/jit/loaded_module.hpp"

namespace launchfit::detail::inline tuning {

/// Compiles each job once, and keeps it loaded. Threads that want one job wait for one compile, and
/// others go on.
class ModuleTable {
 public:
  /// One of the job's kernels, for the calling thread's GPU; or else why the geometry is illegal
  /// for the kernel. Throws CompileFailure.
  std::variant<CompiledVariant, std::string> load(const CompileJob& job, std::size_t entry,
                                                  Variant variant, const LaunchShape& shape,
                                                  const ProblemSize& size, IVariantStore& store);

  /// Makes no CUDA call, and leaves what goes wrong for `load` to find.
  void compile_ahead(const CompileJob& job) noexcept;

 private:
  struct Slot {
    std::mutex mutex;
    Compilation made;
    std::map<int, std::shared_ptr<const LoadedModule>> on_gpu;
  };

  /// Locked, and compiled.
  std::pair<Slot&, std::unique_lock<std::mutex>> slot_for(const CompileJob& job);

  const KernelCache cache_ = KernelCache::from_environment();
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
};

}  // namespace launchfit::detail::inline tuning
