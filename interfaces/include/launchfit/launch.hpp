#pragma once

// Launching in one call. Only code that is compiled as CUDA gets `launch_kernel`.

#include <utility>

#include <launchfit/optimizer.hpp>

namespace launchfit {

/// What a launch needs besides its kernel, its sizes and its arguments.
struct LaunchRequest {
  ProblemSize size{};             ///< The items to work on. A `ThreadPerItem` kernel needs it.
  CUstream_st* stream = nullptr;  ///< Null for the default stream.
  int dynamic_memory = 0;         ///< Bytes of dynamic shared memory per block.
};

#ifdef __CUDACC__

/// Launches a `__global__` function that is correct within `limits`, at the sizes that `optimizer`
/// gives it. The first call registers it, as `handle_of` does.
///
/// Returns the launch's CUDA status, and throws what `handle_of` and `KernelHandle::lookup` throw.
/// It has internal linkage so that it uses the CUDA runtime of the module that calls it.
template <typename... Parameters, typename... Arguments>
static cudaError_t launch_kernel(const IKernelSizeOptimizer& optimizer,
                                 void (*kernel)(Parameters...), const KernelLimits& limits,
                                 const LaunchRequest& request, Arguments&&... arguments) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.attrs = &cooperative;
  config.numAttrs = limits.cooperative ? 1 : 0;
  config.stream = request.stream;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (config.stream == nullptr) config.stream = cudaStreamPerThread;
#endif
  cudaError_t status = cudaSuccess;
  const auto body = [&](const Launch& sizes) {
    config.gridDim = dim3(sizes.grid_x, sizes.grid_y, sizes.grid_z);
    config.blockDim = dim3(sizes.block_x, sizes.block_y, sizes.block_z);
    config.dynamicSmemBytes = sizes.shared_bytes;
    status = cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...);
  };
  optimizer.handle_of(kernel, limits)
      .launch(config.stream, request.size, request.dynamic_memory, body);
  return status;
}

#endif

}  // namespace launchfit
