#pragma once

#include "gpu/gpu_queue.hpp"
#include "service/variants/fitting.hpp"
#include "tuning/jit/compile_job.hpp"
#include "tuning/problem/launch_shape.hpp"

namespace launchfit::detail::inline tuning {

/// One kernel of a module, and all that launching it takes but its arguments.
struct KernelLaunch {
  CUkernel kernel = nullptr;
  Launch sizes{};
  bool is_cooperative = false;
  std::optional<Extent> cluster{};  ///< Unless the kernel fixes its own.
  bool is_dependent = false;        ///< A programmatic dependent launch.
};

struct FittedLaunch {
  KernelLaunch launch{};
  std::optional<std::string> fault{};  ///< Why it must not be launched.
  std::string resources{};
};

/// With the cluster that the kernel declares, if the shape has none.
LaunchShape with_own_cluster(LaunchShape shape, const std::array<int, 3>& own);

/// A compiled kernel in the driver. Members need a current context, and throw DeviceError.
class LoadedModule {
 public:
  explicit LoadedModule(const CompiledKernel& compiled);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  /// Checks the launch against the device and the kernel, and allows it its shared memory.
  [[nodiscard]] FittedLaunch fit(std::size_t entry, const LaunchShape& shape,
                                 const ProblemSize& size, Target target) const;

  void launch(const KernelLaunch& launch, CUstream stream, void** arguments) const;
  /// Of a kernel that is `extern "C"`.
  void launch(const char* name, const Launch& sizes, CUstream stream, void** arguments) const;
  [[nodiscard]] CUkernel kernel_named(const char* symbol) const;
  [[nodiscard]] const EntryPoint& entry(std::size_t position) const {
    return entries_.at(position);
  }

  [[nodiscard]] const std::vector<ModuleVariable>& variables() const { return variables_; }
  [[nodiscard]] Region region_of(const ModuleVariable& variable) const;

  /// The first `bytes` of the variable that `variable_named` finds, if it finds one. Throws
  /// ArgumentError if that is smaller.
  [[nodiscard]] std::optional<Region> variable(const std::string& name, std::size_t bytes) const;

 private:
  const CudaDriver& driver_ = CudaDriver::get();
  std::vector<EntryPoint> entries_;
  std::vector<ModuleVariable> variables_;
  CUlibrary library_ = nullptr;
};

}  // namespace launchfit::detail::inline tuning
