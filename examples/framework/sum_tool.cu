// A plugin in the ATLAS style. It links only launchfit::interfaces, and has a static CUDA runtime
// of its own, as nvcc gives every shared library by default.

#include <launchfit/atlas_interface.hpp>

#include "tool.hpp"

namespace {

constexpr int items_per_event = 100'000;

__global__ void sum_below(unsigned limit, unsigned long long* total) {
  unsigned long long sum = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < limit; i += gridDim.x * blockDim.x) {
    sum += i;
  }
  atomicAdd(total, sum);
}

}  // namespace

void tool_initialize(IGPUKernelSizeOptimizer& optimizer) {
  optimizer.register_kernel("Sum", reinterpret_cast<void*>(sum_below), 256, 0, items_per_event);
}

bool tool_execute(const IGPUKernelSizeOptimizer& optimizer, int event) {
  const CUDAKernelLaunchConfiguration sizes = optimizer.get_launch_configuration("Sum");
  const unsigned limit = items_per_event + event;
  unsigned long long* total = nullptr;
  unsigned long long result = 0;
  cudaMalloc(&total, sizeof result);
  cudaMemset(total, 0, sizeof result);
  sum_below<<<sizes.grid_x, sizes.block_x>>>(limit, total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(total);
  return cudaGetLastError() == cudaSuccess && result == 1ULL * limit * (limit - 1) / 2;
}
