#include "service/device/occupancy.hpp"

#include <cuda_occupancy.h>

namespace launchfit::detail::inline service {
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

std::optional<int> calculated_blocks_per_sm(const DeviceDescription& device,
                                            const KernelResources& kernel, int threads,
                                            int dynamic_shared_bytes,
                                            const OccupancyDetails& details) {
  const cudaOccDeviceProp properties = calculator_properties(device);
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = kernel.max_threads;
  attributes.numRegs = kernel.registers;
  attributes.sharedSizeBytes = bytes(kernel.static_shared_bytes);
  attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  attributes.maxDynamicSharedSizeBytes =
      properties.sharedMemPerBlockOptin - attributes.sharedSizeBytes;
  attributes.numBlockBarriers = details.barriers;
  cudaOccDeviceState state;
  state.carveoutConfig = details.carveout_percent;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state, threads,
                                              bytes(dynamic_shared_bytes)) != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  return result.activeBlocksPerMultiprocessor;
}

}  // namespace launchfit::detail::inline service
