#pragma once

#include <cuda.h>

#include <optional>
#include <string_view>
#include <vector>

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

  std::vector<CUdevice> devices;
  decltype(&cuGetErrorName) error_name = nullptr;
  decltype(&cuDeviceGetName) device_name = nullptr;
  decltype(&cuDeviceGetAttribute) device_attribute = nullptr;
  decltype(&cuDeviceTotalMem) device_memory = nullptr;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_context = nullptr;
  decltype(&cuCtxGetCurrent) current_context = nullptr;
  decltype(&cuCtxGetLimit) context_limit = nullptr;
  decltype(&cuCtxGetDevice) context_device = nullptr;
  decltype(&cuCtxPushCurrent) push_context = nullptr;
  decltype(&cuCtxPopCurrent) pop_context = nullptr;
  decltype(&cuKernelGetFunction) kernel_function = nullptr;
  decltype(&cuKernelSetAttribute) set_kernel_attribute = nullptr;
  decltype(&cuFuncGetAttribute) function_attribute = nullptr;
  decltype(&cuFuncSetAttribute) set_function_attribute = nullptr;
  decltype(&cuFuncGetName) function_name = nullptr;  ///< Null with drivers older than 12.3.
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) blocks_per_sm = nullptr;
  decltype(&cuOccupancyMaxActiveClusters) resident_clusters = nullptr;
  decltype(&cuDeviceGetUuid) device_uuid = nullptr;
  decltype(&cuStreamIsCapturing) stream_is_capturing = nullptr;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode = nullptr;
  decltype(&cuEventCreate) create_event = nullptr;
  decltype(&cuEventRecord) record_event = nullptr;
  decltype(&cuEventQuery) query_event = nullptr;
  decltype(&cuEventElapsedTime) elapsed_time = nullptr;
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
