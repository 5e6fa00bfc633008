#include <algorithm>

#include "gpu/cuda_driver.hpp"
#include "service/device/cuda_kernel.hpp"
#include "service/device/platform.hpp"

namespace launchfit::detail::inline service {
namespace {

class CudaPlatform final : public IPlatform {
 public:
  int device_count() override { return static_cast<int>(CudaDriver::get().devices.size()); }

  int current_device() override {
    const CudaDriver& driver = CudaDriver::get();
    if (driver.devices.size() == 1) return 0;
    // cudaSetDevice, in any copy of the runtime, makes that device's context current. A thread
    // that never called it has none, and the runtime would give it device 0.
    const CUdevice device = driver.thread_device().value_or(driver.devices.front());
    return static_cast<int>(std::ranges::find(driver.devices, device) - driver.devices.begin());
  }

  DeviceDescription describe(int ordinal) override {
    const CudaDriver& driver = CudaDriver::get();
    // Under MPS the SM count is the current context's share.
    const DeviceScope scope{driver, driver.devices.at(static_cast<std::size_t>(ordinal))};
    return describe_without_context(ordinal);
  }

  std::unique_ptr<ILoadedKernel> load(int ordinal, const KernelAddress& kernel,
                                      const Demand& demand) override {
    return std::make_unique<CudaKernel>(CudaDriver::get(), ordinal, kernel, demand,
                                        description_of(ordinal), loader_);
  }

  std::unique_ptr<ILoadGauge> make_load_gauge(int ordinal) override {
    return make_nvml_gauge(ordinal);
  }

  bool waiting_threads_spin(int ordinal) override {
    const CudaDriver& driver = CudaDriver::get();
    unsigned flags = 0;
    int is_active = 0;
    driver.primary_context_state(driver.devices.at(static_cast<std::size_t>(ordinal)), &flags,
                                 &is_active);
    return is_active != 0 && (flags & CU_CTX_SCHED_BLOCKING_SYNC) == 0;
  }

  std::unique_ptr<ITracer> make_tracer() override { return make_cupti_tracer(); }
  std::unique_ptr<IStopwatch> make_stopwatch() override { return make_event_stopwatch(); }

 private:
  const DeviceDescription& description_of(int ordinal) {
    std::unique_lock lock{mutex_};
    if (const auto known = descriptions_.find(ordinal); known != descriptions_.end())
      return known->second;
    lock.unlock();
    const DeviceDescription description = describe(ordinal);
    lock.lock();
    return descriptions_.try_emplace(ordinal, description).first->second;
  }

  std::mutex mutex_;
  std::map<int, DeviceDescription> descriptions_;
  CodeLoader loader_;
};

}  // namespace

DeviceDescription describe_without_context(int ordinal) {
  const CudaDriver& driver = CudaDriver::get();
  const CUdevice device = driver.devices.at(static_cast<std::size_t>(ordinal));
  const auto get = [&](CUdevice_attribute which) {
    int value = 0;
    driver.check(driver.device_attribute(&value, which, device), "describing the GPU");
    return value;
  };
  std::array<char, 256> name{};
  std::size_t memory_bytes = 0;
  driver.check(driver.device_name(name.data(), name.size(), device), "describing the GPU");
  driver.check(driver.device_memory(&memory_bytes, device), "describing the GPU");
  return {
      .name = name.data(),
      .major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .sm_count = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .warp_size = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .max_threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_threads_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .max_blocks_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .registers_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .shared_bytes_per_block_opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .shared_bytes_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .reserved_shared_bytes_per_block = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
      .l2_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .memory_bus_bits = get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
      .cooperative_launch = get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH),
      .cluster_launch = get(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH),
      .memory_bytes = memory_bytes,
      .max_block = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                    get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_grid = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
  };
}

std::unique_ptr<IPlatform> make_cuda_platform() { return std::make_unique<CudaPlatform>(); }

}  // namespace launchfit::detail::inline service
