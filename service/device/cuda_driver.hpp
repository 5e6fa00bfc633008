#pragma once

#include <cuda.h>

#include <optional>
#include <string_view>
#include <vector>

#include "service/device/timing.hpp"

namespace launchfit::detail {

/// The driver, loaded at run time so that programs start without one. It is shared by every copy
/// of the CUDA runtime, and unlike them it keeps no last error that a query could disturb.
struct CudaDriver {
  /// Loads and starts it on first use. Throws DeviceError or ForkError.
  static const CudaDriver& get();

  /// Throws DeviceError naming `action` and the error, unless `result` is success.
  void check(int result, std::string_view action) const;

  /// The device of the calling thread's context, if it has one.
  [[nodiscard]] std::optional<CUdevice> thread_device() const;

  /// The calling thread's context; null if it has none, or cudaDeviceReset has ended that.
  [[nodiscard]] CUcontext live_context() const;

  std::vector<CUdevice> devices;
  decltype(&cuGetErrorName) error_name = nullptr;
  decltype(&cuDeviceGetName) device_name = nullptr;
  decltype(&cuDeviceGetAttribute) device_attribute = nullptr;
  decltype(&cuDeviceTotalMem) device_memory = nullptr;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_context = nullptr;
  decltype(&cuDevicePrimaryCtxGetState) primary_context_state = nullptr;
  decltype(&cuCtxGetCurrent) current_context = nullptr;
  decltype(&cuCtxGetId) context_id = nullptr;
  decltype(&cuCtxSynchronize) synchronize_context = nullptr;
  CUresult (*record_context_event)(CUcontext, CUevent) = nullptr;  ///< Null before 12.5.
  decltype(&cuCtxGetDevice) context_device = nullptr;
  decltype(&cuCtxPushCurrent) push_context = nullptr;
  decltype(&cuCtxPopCurrent) pop_context = nullptr;
  decltype(&cuKernelGetFunction) kernel_function = nullptr;
  decltype(&cuKernelGetAttribute) kernel_attribute = nullptr;
  decltype(&cuKernelSetAttribute) set_kernel_attribute = nullptr;
  decltype(&cuFuncGetAttribute) function_attribute = nullptr;
  decltype(&cuFuncSetAttribute) set_function_attribute = nullptr;
  decltype(&cuKernelGetName) kernel_name = nullptr;  ///< Null with drivers older than 12.3.
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) blocks_per_sm = nullptr;
  decltype(&cuOccupancyMaxActiveClusters) resident_clusters = nullptr;
  decltype(&cuDeviceGetUuid) device_uuid = nullptr;
  decltype(&cuStreamIsCapturing) stream_is_capturing = nullptr;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode = nullptr;
  decltype(&cuEventCreate) create_event = nullptr;
  decltype(&cuEventDestroy) destroy_event = nullptr;
  decltype(&cuEventRecord) record_event = nullptr;
  decltype(&cuEventQuery) query_event = nullptr;
  decltype(&cuEventElapsedTime) elapsed_time = nullptr;
};

/// Tells whether anyone in the process has started the driver, without starting it.
class CudaProbe {
 public:
  /// Throws DeviceError if there is no driver.
  CudaProbe();

  [[nodiscard]] bool has_started() const;

 private:
  decltype(&cuDeviceGetCount) device_count_ = nullptr;
};

/// Keeps this thread's calls from spoiling another thread's graph capture in global mode.
class CaptureRelaxed {
 public:
  explicit CaptureRelaxed(const CudaDriver& driver) : driver_(driver) {
    driver_.exchange_capture_mode(&mode_);
  }
  CaptureRelaxed(const CaptureRelaxed&) = delete;
  CaptureRelaxed& operator=(const CaptureRelaxed&) = delete;
  ~CaptureRelaxed() { driver_.exchange_capture_mode(&mode_); }

 private:
  const CudaDriver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Makes a context of `device` current, unless one is already, and undoes that at the end.
class DeviceScope {
 public:
  DeviceScope(const CudaDriver& driver, CUdevice device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  const CudaDriver& driver_;
  bool pushed_ = false;
};

}  // namespace launchfit::detail
