#include "scale.h"

__global__ void scale(float* values, int count) {
  const auto step = static_cast<int>(gridDim.x * blockDim.x);
  for (auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count; i += step)
    values[i] *= 2;
}

const void* scale_kernel() { return reinterpret_cast<const void*>(scale); }

int launch_scale(int grid, int block, float* values, int count, cudaStream_t stream) {
  scale<<<grid, block, 0, stream>>>(values, count);
  return cudaPeekAtLastError();
}
