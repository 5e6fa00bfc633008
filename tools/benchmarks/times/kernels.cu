// Compiled by nvcc for the benchmark's own loops, and by NVRTC for the tuner.

extern "C" __global__ void scale(float* y, const float* x, int count) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) y[i] = 2 * x[i];
}

extern "C" __global__ void update(float* y, const float* x, int count) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) y[i] += x[i];
}

extern "C" __global__ void increment(float* y, const float* /*x*/, int count) {
  for (auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count;
       i += static_cast<int>(gridDim.x * blockDim.x))
    y[i] += 1;
}

extern "C" __global__ void iterate(float* y, const float* x, int count) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= count) return;
  float value = x[i];
  for (int step = 0; step < 1000; ++step) value = __sinf(value) + 1;
  y[i] = value;
}

#ifndef __CUDACC_RTC__
/// Holds a stream up while the host queues launches behind it.
extern "C" __global__ void hold(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

namespace launchfit::times {
const void* kernel_at(int position) {
  const void* const kernels[] = {
      reinterpret_cast<const void*>(scale), reinterpret_cast<const void*>(update),
      reinterpret_cast<const void*>(increment), reinterpret_cast<const void*>(iterate),
      reinterpret_cast<const void*>(hold)};
  return kernels[position];
}
}  // namespace launchfit::times
#endif
