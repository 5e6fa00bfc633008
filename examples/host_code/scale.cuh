#pragma once

// A kernel with its launcher, as programs have them. The host code needs `compiler: nvcc`.

#include <stdexcept>

template <int Threads, int Items>
__global__ void scale(float* y, const float* x, int count) {
  int i = static_cast<int>(blockIdx.x * Threads * Items + threadIdx.x);
#pragma unroll
  for (int item = 0; item < Items; ++item, i += Threads) {
    if (i < count) y[i] = 2 * x[i];
  }
}

template <int Threads, int Items>
void launch_scale(float* y, const float* x, int count, cudaStream_t stream) {
  const int blocks = (count + Threads * Items - 1) / (Threads * Items);
  scale<Threads, Items><<<blocks, Threads, 0, stream>>>(y, x, count);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));
}
