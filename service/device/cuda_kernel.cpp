#include "service/device/cuda_kernel.hpp"

#include <algorithm>
#include <future>

#include <launchfit/errors.hpp>

namespace launchfit::detail {
namespace {

constexpr int runtime_invalid_device_function = 98;

[[noreturn]] void refuse_foreign_pointer() {
  throw DeviceError(
      "the CUDA runtime of the code that registered it does not know its pointer. It must be a "
      "__global__ function, registered by the executable or shared library that defines it; or "
      "else link both with one shared runtime (nvcc -cudart shared, or CUDA_RUNTIME_LIBRARY Shared "
      "in CMake)");
}

/// The one question that only the registering module's runtime can answer.
CUkernel ask_runtime(const CudaDriver& driver, const KernelAddress& address) {
  void* kernel = nullptr;
  const int result = address.runtime.get_kernel(&kernel, address.pointer);
  // No error was pending on this thread, so the one cleared is ours.
  if (result != 0) address.runtime.get_last_error();
  if (result == runtime_invalid_device_function) refuse_foreign_pointer();
  driver.check(result, "finding its code for this GPU");
  return static_cast<CUkernel>(kernel);
}

CUkernel find_kernel(const CudaDriver& driver, CUdevice device, const KernelAddress& address) {
  const CallerRuntime& runtime = address.runtime;
  if (runtime.get_kernel == nullptr) refuse_foreign_pointer();
  if (runtime.peek_at_last_error() == 0) return ask_runtime(driver, address);
  // A failure here would overwrite the host's pending error, which is kept per thread.
  const auto ask_elsewhere = [&] {
    const DeviceScope scope{driver, device};
    return ask_runtime(driver, address);
  };
  return std::async(std::launch::async, ask_elsewhere).get();
}

}  // namespace

CudaKernel::CudaKernel(const CudaDriver& driver, CUdevice device, const KernelAddress& address)
    : driver_(driver),
      device_(device),
      scope_(driver, device),
      kernel_(find_kernel(driver, device, address)) {
  driver.check(driver.kernel_function(&function_, kernel_), "loading its code for this GPU");
  const char* name = nullptr;
  if (driver.function_name != nullptr && driver.function_name(&name, function_) == CUDA_SUCCESS) {
    resources_.symbol = stable_symbol(name);
    id_ = kernel_id(name);
  }
  resources_.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  resources_.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  resources_.local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  resources_.max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (device_attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) return;

  const int width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  resources_.cluster = {std::max(1, width),
                        std::max(1, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)),
                        std::max(1, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH))};
  resources_.cluster_set_at_launch =
      width == 0 && attribute(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) != 0;
}

int CudaKernel::resident_blocks(int threads, int dynamic_shared_bytes) {
  allow_shared_bytes(dynamic_shared_bytes);
  int per_sm = 0;
  driver_.check(driver_.blocks_per_sm(&per_sm, function_, threads,
                                      static_cast<std::size_t>(dynamic_shared_bytes)),
                "the occupancy query");
  if (per_sm > 0 && resources_.cluster_blocks() > 1) {
    return resident_clusters(threads, dynamic_shared_bytes) * resources_.cluster_blocks();
  }
  return per_sm * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

int CudaKernel::attribute(CUfunction_attribute which) const {
  int value = 0;
  driver_.check(driver_.function_attribute(&value, which, function_), "reading its attributes");
  return value;
}

int CudaKernel::device_attribute(CUdevice_attribute which) const {
  int value = 0;
  driver_.check(driver_.device_attribute(&value, which, device_), "reading the GPU's attributes");
  return value;
}

void CudaKernel::allow_shared_bytes(int dynamic_shared_bytes) {
  constexpr auto allowance = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  // The answer is reused for any amount in the same granule, so all of it must be allowed.
  const int fixed = resources_.static_shared_bytes;
  const int granules =
      (fixed + dynamic_shared_bytes + shared_granule_bytes - 1) / shared_granule_bytes;
  if (granules * shared_granule_bytes - fixed <= attribute(allowance)) return;

  // Always the most that fits, so that threads never lower it under one another. The kernel's
  // setting outlives cudaDeviceReset; the function's overrides one that the host made earlier.
  const int most = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - fixed;
  driver_.check(driver_.set_kernel_attribute(allowance, most, kernel_, device_),
                "allowing it more shared memory");
  driver_.check(driver_.set_function_attribute(function_, allowance, most),
                "allowing it more shared memory");
}

int CudaKernel::resident_clusters(int threads, int dynamic_shared_bytes) const {
  CUlaunchConfig launch{};
  launch.gridDimX = static_cast<unsigned>(resources_.cluster[0]);
  launch.gridDimY = static_cast<unsigned>(resources_.cluster[1]);
  launch.gridDimZ = static_cast<unsigned>(resources_.cluster[2]);
  launch.blockDimX = static_cast<unsigned>(threads);
  launch.blockDimY = launch.blockDimZ = 1;
  launch.sharedMemBytes = static_cast<unsigned>(dynamic_shared_bytes);
  int clusters = 0;
  const CUresult result = driver_.resident_clusters(&clusters, function_, &launch);
  if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE) return 0;
  driver_.check(result, "the cluster occupancy query");
  return clusters;
}

}  // namespace launchfit::detail
