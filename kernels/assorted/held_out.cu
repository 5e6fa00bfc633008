#include "kernels/assorted/device_helpers.cuh"

namespace launchfit::assorted {
namespace {

template <typename Number>
__device__ Number warp_sum(Number value) {
  for (unsigned lanes = 16; lanes > 0; lanes /= 2)
    value += __shfl_down_sync(whole_warp, value, lanes);
  return value;
}

template <typename Number>
__device__ Number own_products(const Work& work) {
  Number sum = 0;
  for_each_item(work.items, [&](int i) {
    sum += static_cast<Number>(fraction(work.random[i])) * fraction(work.random[i + 4096]);
  });
  return sum;
}

__global__ void dot_by_thread(Work work) {
  atomicAdd(reinterpret_cast<double*>(work.values), own_products<double>(work));
}

__global__ void dot_by_warp(Work work) {
  const double sum = warp_sum(own_products<double>(work));
  if (threadIdx.x % 32 == 0) atomicAdd(reinterpret_cast<double*>(work.values), sum);
}

__global__ void dot_by_block(Work work) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, own_products<float>(work));
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(work.values, total);
}

__global__ void byte_histogram(Work work) {
  constexpr unsigned bins = 1024;
  __shared__ unsigned local[bins];
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for_each_item(work.items, [&](int i) {
    const std::uint32_t pixel = work.random[i];
    for (unsigned channel = 0; channel < 4; ++channel)
      atomicAdd(&local[256 * channel + (pixel >> 8 * channel & 255U)], 1U);
  });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x)
    atomicAdd(&work.counts[bin], local[bin]);
}

/// Floats are added in shared memory by compare-and-swap, which suffers from contention.
__global__ void weighted_histogram(Work work) {
  constexpr unsigned bins = 64;
  __shared__ float local[bins];
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for_each_item(work.items,
                [&](int i) { atomicAdd(&local[work.random[i] % bins], fraction(work.random[i])); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x)
    atomicAdd(&work.values[bin], local[bin]);
}

__global__ void peaked_histogram(Work work) {
  for_each_item(work.items, [&](int i) {
    const std::uint32_t bits = work.random[i];
    atomicAdd(&work.counts[(bits & 2047U) + (bits >> 11U & 2047U)], 1U);
  });
}

__global__ void extremes(Work work) {
  unsigned least = ~0U;
  unsigned most = 0;
  for_each_item(work.items, [&](int i) {
    least = min(least, work.random[i]);
    most = max(most, work.random[i]);
  });
  atomicMin(&work.counts[0], least);
  atomicMax(&work.counts[1], most);
}

__global__ void sparse_product(Work work) {
  for_each_item(work.items, [&](int row) {
    const int length = 3 + static_cast<int>(work.random[row] % 12);
    float sum = 0;
    for (int k = 0; k < length; ++k)
      sum += fraction(work.random[row + work.random[16 * row + k] % 5000]);
    work.values[row] = sum;
  });
}

__global__ void smooth(Work work) {
  constexpr int width = 3000;
  for_each_item(work.items, [&](int i) {
    float sum = 0;
    for (int near = 0; near < 9; ++near)
      sum += fraction(work.random[i + near / 3 * width + near % 3]);
    work.values[i] = sum / 9;
  });
}

__global__ void bisect(Work work) {
  for_each_item(work.items, [&](int i) {
    unsigned at = 0;
    for (unsigned half = 1U << 17U; half > 0; half /= 2)
      at += work.random[at + half] < work.random[i] ? half : 0;
    work.counts[i] = at;
  });
}

}  // namespace

const std::vector<KernelInfo>& held_out_kernels() {
  static const std::vector<KernelInfo> all{
      {"dot_by_thread", address(dot_by_thread), 8'000'000},
      {"dot_by_warp", address(dot_by_warp), 8'000'000},
      {"dot_by_block", address(dot_by_block), 4'000'000},
      {"byte_histogram", address(byte_histogram), 4'000'000},
      {"weighted_histogram", address(weighted_histogram), 3'000'000},
      {"peaked_histogram", address(peaked_histogram), 2'000'000},
      {"extremes", address(extremes), 12'000'000},
      {"sparse_product", address(sparse_product), 800'000},
      {"smooth", address(smooth), 9'000'000},
      {"bisect", address(bisect), 1'200'000},
  };
  return all;
}

}  // namespace launchfit::assorted
