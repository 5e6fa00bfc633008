#pragma once

#include "gpu/cuda_driver.hpp"

namespace launchfit::detail::inline gpu {

/// Measures the clock of the current context's GPU, by counting its cycles for some microseconds.
/// Unlike asking NVML, that works everywhere and gives the clock of this moment.
class ClockProbe {
 public:
  /// Throws DeviceError.
  ClockProbe();
  ClockProbe(const ClockProbe&) = delete;
  ClockProbe& operator=(const ClockProbe&) = delete;
  ~ClockProbe();

  /// The clock over the highest that the GPU reports, or 1 where the driver cannot compile the
  /// probe. It waits for the stream. Throws DeviceError.
  [[nodiscard]] double share_of_peak(CUstream stream) const;

 private:
  const CudaDriver& driver_ = CudaDriver::get();
  int peak_khz_ = 0;
  CUlibrary library_ = nullptr;
  CUkernel kernel_ = nullptr;
  CUdeviceptr result_ = 0;
};

}  // namespace launchfit::detail::inline gpu
