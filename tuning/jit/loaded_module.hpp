#pragma once

#include "gpu/cuda_driver.hpp"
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

  /// Copies host or GPU memory to the start of a `__constant__` or `__device__` variable. False if
  /// there is none of that name. Throws ArgumentError if it is smaller.
  bool set_variable(const std::string& name, CUdeviceptr from, std::size_t bytes,
                    CUstream stream) const;

 private:
  [[nodiscard]] CUkernel kernel_named(const char* symbol) const;

  const CudaDriver& driver_ = CudaDriver::get();
  CUlibrary library_ = nullptr;
  CUkernel kernel_ = nullptr;
};

}  // namespace launchfit::detail::inline tuning
