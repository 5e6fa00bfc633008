#include <launchfit/atlas.hpp>

namespace {
__global__ void work() {}
}  // namespace

void register_tool(IGPUKernelSizeOptimizer& optimizer) {
  optimizer.register_kernel("Tool", reinterpret_cast<void*>(work), 256, 0, 1);
}

bool run_tool(const IGPUKernelSizeOptimizer& optimizer) {
  const CUDAKernelLaunchConfiguration sizes = optimizer.get_launch_configuration("Tool");
  work<<<sizes.grid_x, sizes.block_x>>>();
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
}
