#pragma once

#include "gpu/gpu_queue.hpp"
#include "service/variants/fitting.hpp"
#include "tuning/jit/compile_job.hpp"

namespace launchfit::detail::inline tuning {

/// A compiled kernel in the driver. Members need a current context, and throw DeviceError.
class LoadedModule {
 public:
  explicit LoadedModule(const CompiledKernel& compiled);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  /// Checks the launch against the device and the kernel, and allows it its shared memory.
  [[nodiscard]] FittedGeometry fit(Geometry geometry, const ProblemSize& size, Target target) const;

  /// By default of the kernel that it was compiled for, and else of another that is `extern "C"`.
  void launch(const Launch& launch, CUstream stream, void** arguments,
              const char* other = nullptr) const;

  [[nodiscard]] const std::vector<ModuleVariable>& variables() const { return variables_; }
  [[nodiscard]] Region region_of(const ModuleVariable& variable) const;

  /// The first `bytes` of the variable that `variable_named` finds, if it finds one. Throws
  /// ArgumentError if that is smaller.
  [[nodiscard]] std::optional<Region> variable(const std::string& name, std::size_t bytes) const;

 private:
  [[nodiscard]] CUkernel kernel_named(const char* symbol) const;

  const CudaDriver& driver_ = CudaDriver::get();
  std::vector<ModuleVariable> variables_;
  CUlibrary library_ = nullptr;
  CUkernel kernel_ = nullptr;
};

}  // namespace launchfit::detail::inline tuning
