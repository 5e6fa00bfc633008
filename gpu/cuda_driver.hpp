#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/shared_library.hpp"

namespace launchfit::detail::inline gpu {

/// Events tick in steps of this, so an empty batch can read as 0.
inline constexpr double shortest_batch_us = 0.032;

/// Loads the driver without starting it. Throws DeviceError.
SharedLibrary driver_library();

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

  /// As `nvidia-smi -L` shows it, without the `GPU-`.
  [[nodiscard]] std::string uuid_of(CUdevice device) const;

  /// Throws DeviceError if the driver is too old for a survey.
  void require_survey_calls() const;

  std::vector<CUdevice> devices;
  SharedLibrary library = driver_library();

  decltype(&cuGetErrorName) error_name = library.need("cuGetErrorName");
  decltype(&cuDeviceGetName) device_name = library.need("cuDeviceGetName");
  decltype(&cuDeviceGetAttribute) device_attribute = library.need("cuDeviceGetAttribute");
  decltype(&cuDeviceTotalMem) device_memory = library.need("cuDeviceTotalMem_v2");
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_context =
      library.need("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxGetCurrent) current_context = library.need("cuCtxGetCurrent");
  decltype(&cuDevicePrimaryCtxGetState) primary_context_state =
      library.need("cuDevicePrimaryCtxGetState");
  decltype(&cuCtxGetId) context_id = library.need("cuCtxGetId");
  decltype(&cuCtxSynchronize) synchronize_context = library.need("cuCtxSynchronize");
  decltype(&cuCtxGetDevice) context_device = library.need("cuCtxGetDevice");
  decltype(&cuCtxPushCurrent) push_context = library.need("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop_context = library.need("cuCtxPopCurrent_v2");
  decltype(&cuKernelGetFunction) kernel_function = library.need("cuKernelGetFunction");
  decltype(&cuKernelGetAttribute) kernel_attribute = library.need("cuKernelGetAttribute");
  decltype(&cuKernelSetAttribute) set_kernel_attribute = library.need("cuKernelSetAttribute");
  decltype(&cuFuncGetAttribute) function_attribute = library.need("cuFuncGetAttribute");
  decltype(&cuFuncSetAttribute) set_function_attribute = library.need("cuFuncSetAttribute");
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) blocks_per_sm =
      library.need("cuOccupancyMaxActiveBlocksPerMultiprocessor");
  decltype(&cuOccupancyMaxActiveClusters) resident_clusters =
      library.need("cuOccupancyMaxActiveClusters");
  decltype(&cuDeviceGetUuid) device_uuid = library.need("cuDeviceGetUuid_v2");
  decltype(&cuStreamIsCapturing) stream_is_capturing = library.need("cuStreamIsCapturing");
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode =
      library.need("cuThreadExchangeStreamCaptureMode");
  decltype(&cuEventCreate) create_event = library.need("cuEventCreate");
  decltype(&cuEventDestroy) destroy_event = library.need("cuEventDestroy_v2");
  decltype(&cuEventRecord) record_event = library.need("cuEventRecord");
  decltype(&cuEventQuery) query_event = library.need("cuEventQuery");
  decltype(&cuEventElapsedTime) elapsed_time = library.need("cuEventElapsedTime");
  // These two are null with drivers older than 12.3.
  decltype(&cuFuncGetName) function_name = library.find("cuFuncGetName");
  decltype(&cuKernelGetName) kernel_name = library.find("cuKernelGetName");
  /// Null with drivers older than 12.5.
  CUresult (*record_context_event)(CUcontext, CUevent) = library.find("cuCtxRecordEvent");

  // Only the tuner calls these.
  decltype(&cuMemAlloc) allocate = library.need("cuMemAlloc_v2");
  decltype(&cuMemFree) free = library.need("cuMemFree_v2");
  decltype(&cuMemcpyAsync) copy = library.need("cuMemcpyAsync");
  decltype(&cuMemsetD8Async) fill = library.need("cuMemsetD8Async");
  decltype(&cuStreamCreate) create_stream = library.need("cuStreamCreate");
  decltype(&cuStreamDestroy) destroy_stream = library.need("cuStreamDestroy_v2");
  decltype(&cuStreamSynchronize) wait_for_stream = library.need("cuStreamSynchronize");
  decltype(&cuStreamWaitEvent) make_stream_wait = library.need("cuStreamWaitEvent");
  decltype(&cuLibraryLoadData) load_library = library.need("cuLibraryLoadData");
  decltype(&cuLibraryUnload) unload_library = library.need("cuLibraryUnload");
  decltype(&cuLibraryGetKernel) find_kernel = library.need("cuLibraryGetKernel");
  decltype(&cuLibraryGetGlobal) find_variable = library.need("cuLibraryGetGlobal");
  decltype(&cuLibraryGetManaged) find_managed_variable = library.need("cuLibraryGetManaged");
  decltype(&cuLaunchKernel) launch_kernel = library.need("cuLaunchKernel");
  decltype(&cuLaunchKernelEx) launch_with_settings = library.need("cuLaunchKernelEx");
  decltype(&cuArray3DCreate) create_array = library.need("cuArray3DCreate_v2");
  decltype(&cuArrayDestroy) destroy_array = library.need("cuArrayDestroy");
  decltype(&cuMemcpy3DAsync) copy_box = library.need("cuMemcpy3DAsync_v2");
  decltype(&cuTexObjectCreate) create_texture = library.need("cuTexObjectCreate");
  decltype(&cuTexObjectDestroy) destroy_texture = library.need("cuTexObjectDestroy");
  decltype(&cuStreamBeginCapture) begin_capture = library.need("cuStreamBeginCapture_v2");
  decltype(&cuStreamEndCapture) end_capture = library.need("cuStreamEndCapture");
  decltype(&cuEventRecordWithFlags) record_event_with_flags =
      library.need("cuEventRecordWithFlags");
  decltype(&cuGraphInstantiateWithFlags) instantiate = library.need("cuGraphInstantiateWithFlags");
  decltype(&cuGraphLaunch) launch_graph = library.need("cuGraphLaunch");
  decltype(&cuGraphDestroy) destroy_graph = library.need("cuGraphDestroy");
  decltype(&cuGraphExecDestroy) destroy_graph_exec = library.need("cuGraphExecDestroy");

  // Only surveys call these, after `require_survey_calls`.
  decltype(&cuFuncGetModule) function_module = library.find("cuFuncGetModule");
  decltype(&cuFuncGetParamInfo) function_parameter = library.find("cuFuncGetParamInfo");
  decltype(&cuModuleGetGlobal) module_variable = library.find("cuModuleGetGlobal_v2");
  decltype(&cuMemAddressReserve) reserve_addresses = library.find("cuMemAddressReserve");
  decltype(&cuMemAddressFree) free_addresses = library.find("cuMemAddressFree");
  decltype(&cuMemCreate) create_memory = library.find("cuMemCreate");
  decltype(&cuMemMap) map_memory = library.find("cuMemMap");
  decltype(&cuMemSetAccess) allow_access = library.find("cuMemSetAccess");
};

/// Tells whether anyone in the process has started the driver, without starting it. Making one
/// throws DeviceError if there is no driver.
class CudaProbe {
 public:
  [[nodiscard]] bool has_started() const;

 private:
  decltype(&cuDeviceGetCount) device_count_ = driver_library().need("cuDeviceGetCount");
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

inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace launchfit::detail::inline gpu
