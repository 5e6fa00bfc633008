#include "service/device/described_platform.hpp"

#include <cuda_occupancy.h>
#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>

namespace launchfit::detail {
namespace {

std::size_t bytes(int count) { return static_cast<std::size_t>(count); }

cudaOccDeviceProp calculator_properties(const DeviceDescription& device) {
  cudaOccDeviceProp properties;
  properties.computeMajor = device.major;
  properties.computeMinor = device.minor;
  properties.maxThreadsPerBlock = device.max_threads_per_block;
  properties.maxThreadsPerMultiprocessor = device.max_threads_per_sm;
  properties.regsPerBlock = device.registers_per_block;
  properties.regsPerMultiprocessor = device.registers_per_sm;
  properties.warpSize = device.warp_size;
  properties.sharedMemPerBlock = bytes(device.shared_bytes_per_block);
  properties.sharedMemPerMultiprocessor = bytes(device.shared_bytes_per_sm);
  properties.numSms = device.sm_count;
  properties.sharedMemPerBlockOptin = bytes(device.shared_bytes_per_block_opt_in);
  properties.reservedSharedMemPerBlock = bytes(device.reserved_shared_bytes_per_block);
  return properties;
}

}  // namespace

DescribedKernel::DescribedKernel(const DeviceDescription& device, KernelResources resources)
    : device_(device), resources_(std::move(resources)) {
  while (resources_.max_threads > device.warp_size &&
         blocks_per_sm(resources_.max_threads, 0) == 0) {
    resources_.max_threads = (resources_.max_threads - 1) / device.warp_size * device.warp_size;
  }
}

int DescribedKernel::resident_blocks(int threads, int dynamic_shared_bytes) {
  const int blocks = blocks_per_sm(threads, dynamic_shared_bytes) * device_.sm_count;
  return blocks - blocks % resources_.cluster_blocks();
}

int DescribedKernel::blocks_per_sm(int threads, int dynamic_shared_bytes) const {
  const cudaOccDeviceProp properties = calculator_properties(device_);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = resources_.max_threads;
  kernel.numRegs = resources_.registers;
  kernel.sharedSizeBytes = bytes(resources_.static_shared_bytes);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = properties.sharedMemPerBlockOptin - kernel.sharedSizeBytes;
  kernel.numBlockBarriers = 1;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &kernel, &state, threads,
                                              bytes(dynamic_shared_bytes)) != CUDA_OCC_SUCCESS) {
    throw DeviceError(fmt::format(
        "this toolkit's occupancy calculator does not accept the description of \"{}\" (compute "
        "capability {}.{}); check the description, or build with a newer toolkit",
        device_.name, device_.major, device_.minor));
  }
  return result.activeBlocksPerMultiprocessor;
}

DeviceDescription DescribedPlatform::describe(int device) {
  return devices_.at(static_cast<std::size_t>(device));
}

std::unique_ptr<ILoadedKernel> DescribedPlatform::load(int device, const KernelAddress& kernel) {
  return std::make_unique<DescribedKernel>(devices_.at(static_cast<std::size_t>(device)),
                                           find_resources_(kernel.pointer));
}

std::unique_ptr<ILoadGauge> DescribedPlatform::make_load_gauge(int /*device*/) {
  throw DeviceError("a described device has no load");
}

std::unique_ptr<ITracer> DescribedPlatform::make_tracer() {
  throw DeviceError("a described device runs nothing");
}

}  // namespace launchfit::detail
