#include "tests/service/driver/fake_driver.hpp"

#include <cuda.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace fake = launchfit::test::fake;

namespace {

std::atomic<int> call_count{0};
std::atomic<pid_t> started_in{0};
thread_local int current = -1;
thread_local int outer = -1;
thread_local int last_error = 0;
std::array contexts{0, 1};
std::atomic<bool> is_busy{false};

CUresult count_call() {
  ++call_count;
  return started_in == ::getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult count_call_in_context() {
  const CUresult result = count_call();
  return result == CUDA_SUCCESS && current < 0 ? CUDA_ERROR_INVALID_CONTEXT : result;
}

CUcontext context_of(int device) {
  return reinterpret_cast<CUcontext>(&contexts.at(static_cast<std::size_t>(device)));
}

template <typename Handle>
fake::Kernel& kernel_of(Handle handle) {
  return *reinterpret_cast<fake::Kernel*>(handle);
}

/// `STAND_IN_ALIKE` makes the second GPU the same model as the first.
int model_of(CUdevice device) { return std::getenv("STAND_IN_ALIKE") == nullptr ? device : 0; }

}  // namespace

void fake::set_busy(bool busy) {
  is_busy = busy;
  is_busy.notify_all();
}
bool fake::has_started() { return started_in != 0; }
int fake::calls() { return call_count; }
void fake::set_device(int ordinal) { current = ordinal; }
int fake::device() { return current; }
int& fake::pending_error() { return last_error; }

// The names are CUDA's.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

int cudaPeekAtLastError() { return last_error; }
int cudaGetLastError() { return std::exchange(last_error, 0); }

int cudaGetKernel(const void** kernel, const void* pointer) {
  count_call();
  *kernel = pointer;
  return static_cast<const fake::Kernel*>(pointer)->known_to_runtime ? 0 : last_error = 98;
}

CUresult cuInit(unsigned /*flags*/) {
  pid_t nobody = 0;
  started_in.compare_exchange_strong(nobody, ::getpid());
  return count_call();
}

CUresult cuGetErrorName(CUresult /*error*/, const char** name) {
  *name = "A_FAKE_ERROR";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return count_call();
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return count_call();
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, static_cast<std::size_t>(size), "Fake %d", model_of(device));
  return count_call();
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  *bytes = 1;
  return count_call();
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = model_of(device) == 0 ? 132 : 16; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *value = 2048; break;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: *value = 32; break;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: *value = 65'536; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 49'152; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: *value = 233'472; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = 232'448; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: *value = 0; break;
    default: *value = 1024;
  }
  return count_call();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = context_of(device);
  return count_call();
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current < 0 ? nullptr : context_of(current);
  return count_call();
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* /*flags*/, int* is_active) {
  *is_active = device == 0 ? 1 : 0;
  return count_call();
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  *id = reinterpret_cast<std::uintptr_t>(context);
  return count_call();
}

CUresult cuCtxSynchronize() {
  is_busy.wait(true);
  return count_call_in_context();
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = current;
  return count_call_in_context();
}

CUresult cuCtxPushCurrent(CUcontext context) {
  outer = std::exchange(current, *reinterpret_cast<int*>(context));
  return count_call();
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  current = outer;
  return count_call();
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  if (!kernel_of(kernel).is_loaded) is_busy.wait(true);
  kernel_of(kernel).is_loaded = true;
  *function = reinterpret_cast<CUfunction>(kernel);
  return count_call_in_context();
}

CUresult cuKernelSetAttribute(CUfunction_attribute /*which*/, int value, CUkernel kernel,
                              CUdevice /*device*/) {
  is_busy.wait(true);
  kernel_of(kernel).shared_allowance = value;
  return count_call();
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute /*which*/, int value) {
  kernel_of(function).shared_allowance = value;
  return count_call_in_context();
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel,
                              CUdevice /*device*/) {
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = 1024; break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: *value = -1; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      *value = kernel_of(kernel).shared_allowance;
      break;
    default: *value = 0;
  }
  return count_call();
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  cuKernelGetAttribute(value, which, reinterpret_cast<CUkernel>(function), 0);
  return count_call_in_context();
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     std::size_t shared_bytes) {
  const bool allowed = std::cmp_less_equal(shared_bytes, +kernel_of(function).shared_allowance);
  *blocks = allowed ? 2048 / threads : 0;
  return count_call_in_context();
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  *uuid = {};
  uuid->bytes[0] = static_cast<char>(0xa0 + device);
  return count_call();
}

CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* status) {
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  return count_call();
}

// A program's own launches are not timed here.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* /*mode*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuEventRecord(CUevent /*event*/, CUstream /*stream*/) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuEventQuery(CUevent /*event*/) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuOccupancyMaxActiveClusters(int* /*clusters*/, CUfunction /*function*/,
                                      const CUlaunchConfig* /*launch*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
