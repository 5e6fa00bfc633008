#include "service/device/cuda_kernel.hpp"

#include <algorithm>
#include <future>

#include <launchfit/errors.hpp>

namespace launchfit::detail::inline service {
namespace {

constexpr int runtime_invalid_device_function = 98;
constexpr auto allowance = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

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

ExclusiveCall CodeLoader::load(const CudaDriver& driver, CUkernel kernel) {
  CUcontext context = driver.live_context();
  unsigned long long id = 0;
  driver.check(driver.context_id(context, &id), "finding the current GPU");
  const auto load_code = [&driver, kernel] {
    CUfunction function = nullptr;
    return driver.kernel_function(&function, kernel);
  };
  const std::lock_guard lock{mutex_};
  return loads_.try_emplace({id, kernel}, driver, context, load_code).first->second;
}

CudaKernel::CudaKernel(const CudaDriver& driver, int ordinal, const KernelAddress& address,
                       const Demand& demand, const DeviceDescription& description,
                       CodeLoader& loader)
    : driver_(driver),
      loader_(loader),
      deadline_(demand.deadline),
      device_(driver.devices.at(static_cast<std::size_t>(ordinal))),
      scope_(driver, device_),
      description_(description) {
  void* const handle = const_cast<void*>(address.pointer);
  int registers = 0;
  if (!address.is_driver_handle) {
    kernel_ = find_kernel(driver, device_, address);
  } else if (driver.function_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                                       static_cast<CUfunction>(handle)) == CUDA_SUCCESS) {
    function_ = static_cast<CUfunction>(handle);
  } else {
    kernel_ = static_cast<CUkernel>(handle);
  }
  read_resources();
  const int cluster = resources_.cluster_blocks();
  const bool is_calculable =
      calculated_blocks_per_sm(description_, resources_, resources_.max_threads, 0, details_) > 0;
  needs_code_ = demand.exact || cluster > 1 || !is_calculable;
  // A look-up loads the code as the occupancy API does. Programs rely on that, since a kernel that
  // is loaded at its launch cannot start beside one that is waiting for it.
  if (!needs_code_ && deadline_) return;
  // Only the driver knows how many clusters are resident, and whether a large one fits at all.
  constexpr int portable_cluster = 8;
  const bool has_no_estimate = cluster > (demand.exact ? 1 : portable_cluster);
  find_function(has_no_estimate ? never : deadline_);
  constexpr int most_barriers = 16;
  if (demand.exact) details_.barriers = most_barriers;
}

void CudaKernel::read_resources() {
  id_ = kernel_ == nullptr ? reinterpret_cast<KernelId>(function_)
                           : reinterpret_cast<KernelId>(kernel_);
  const char* name = nullptr;
  const bool has_name =
      kernel_ == nullptr
          ? driver_.function_name != nullptr &&
                driver_.function_name(&name, function_) == CUDA_SUCCESS
          : driver_.kernel_name != nullptr && driver_.kernel_name(&name, kernel_) == CUDA_SUCCESS;
  if (has_name) {
    resources_.symbol = stable_symbol(name);
    id_ = kernel_id(name);
  }
  resources_.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  resources_.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  resources_.local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  resources_.max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  details_.carveout_percent = attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  if (description_.cluster_launch == 0) return;

  const int width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  resources_.cluster = {std::max(1, width),
                        std::max(1, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)),
                        std::max(1, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH))};
  resources_.cluster_set_at_launch =
      width == 0 && attribute(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) != 0;
}

int CudaKernel::attribute(CUfunction_attribute which) const {
  int value = 0;
  driver_.check(kernel_ == nullptr ? driver_.function_attribute(&value, which, function_)
                                   : driver_.kernel_attribute(&value, which, kernel_, device_),
                "reading its attributes");
  return value;
}

void CudaKernel::find_function(std::optional<Deadline> deadline) {
  if (function_ != nullptr) return;
  const ExclusiveCall loading = loader_.load(driver_, kernel_);
  if (!(deadline ? loading.wait(*deadline) : loading.wait_briefly())) return;
  // For code that is loaded, this needs no lock.
  driver_.check(driver_.kernel_function(&function_, kernel_), "loading its code for this GPU");
}

int CudaKernel::resident_blocks(int threads, int dynamic_shared_bytes) {
  if (dynamic_shared_bytes > 0) allow_shared_bytes(dynamic_shared_bytes);
  const int per_sm = blocks_per_sm(threads, dynamic_shared_bytes);
  const int cluster = resources_.cluster_blocks();
  if (per_sm > 0 && cluster > 1 && function_ != nullptr) {
    return resident_clusters(threads, dynamic_shared_bytes) * cluster;
  }
  return per_sm * description_.sm_count / cluster * cluster;
}

int CudaKernel::blocks_per_sm(int threads, int dynamic_shared_bytes) const {
  if (!needs_code_ || function_ == nullptr) {
    // Callers ask only about blocks within the kernel's limits, and one of those always fits.
    return calculated_blocks_per_sm(description_, resources_, threads, dynamic_shared_bytes,
                                    details_)
        .value_or(1);
  }
  int per_sm = 0;
  driver_.check(driver_.blocks_per_sm(&per_sm, function_, threads,
                                      static_cast<std::size_t>(dynamic_shared_bytes)),
                "the occupancy query");
  return per_sm;
}

void CudaKernel::allow_shared_bytes(int dynamic_shared_bytes) {
  // The answer is reused for any amount in the same granule, so all of it must be allowed.
  const int fixed = resources_.static_shared_bytes;
  const int granules =
      (fixed + dynamic_shared_bytes + shared_granule_bytes - 1) / shared_granule_bytes;
  const int needed = granules * shared_granule_bytes - fixed;
  // A setting that the host made is the function's, and means that the code is loaded already.
  if (!needs_code_ && deadline_) find_function(deadline_);
  if (needed <= shared_allowance()) return;

  // No launch would be legal without this, so there is no deadline.
  find_function(never);
  if (needed <= shared_allowance()) return;
  // Always the most that fits, so that threads never lower it under one another. The kernel's
  // setting outlives cudaDeviceReset; the function's overrides one that the host made earlier.
  const int most = description_.shared_bytes_per_block_opt_in - fixed;
  const auto raise = [this, most] {
    const CUresult result = kernel_ == nullptr
                                ? CUDA_SUCCESS
                                : driver_.set_kernel_attribute(allowance, most, kernel_, device_);
    return result == CUDA_SUCCESS ? driver_.set_function_attribute(function_, allowance, most)
                                  : result;
  };
  driver_.check(ExclusiveCall{driver_, driver_.live_context(), raise}.wait(never).value_or(
                    CUDA_ERROR_NOT_READY),
                "allowing it more shared memory");
}

int CudaKernel::shared_allowance() const {
  if (function_ == nullptr) return attribute(allowance);
  int bytes = 0;
  driver_.check(driver_.function_attribute(&bytes, allowance, function_), "reading its attributes");
  return bytes;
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

}  // namespace launchfit::detail::inline service
