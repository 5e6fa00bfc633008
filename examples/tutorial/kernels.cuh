// The tutorial's kernels, which turn a detector's readings into a spectrum of energies.
#pragma once

constexpr int bin_count = 4096;
constexpr int peak_threads = 256;

__global__ void calibrate(float* energies, int count, int event) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= static_cast<unsigned>(count)) return;
  const unsigned reading = (i * 2654435761U + static_cast<unsigned>(event) * 40503U) >> 12;
  energies[i] = sqrtf(static_cast<float>(reading) / (1 << 20));
}

__global__ void histogram(int* bins, const float* energies, int count) {
  __shared__ int own[bin_count];
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < static_cast<unsigned>(count);
       i += gridDim.x * blockDim.x) {
    atomicAdd(&own[static_cast<int>(energies[i] * (bin_count - 1))], 1);
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += blockDim.x)
    if (own[bin] != 0) atomicAdd(&bins[bin], own[bin]);
}

/// Right only with one block of `peak_threads` threads.
__global__ void find_peak(int* peak, const int* bins) {
  __shared__ int highest[peak_threads];
  int own = 0;
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += peak_threads) own = max(own, bins[bin]);
  highest[threadIdx.x] = own;
  for (unsigned half = peak_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      highest[threadIdx.x] = max(highest[threadIdx.x], highest[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) *peak = highest[0];
}
