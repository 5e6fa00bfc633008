#include "kernels/assorted/kernels.hpp"

#include <cooperative_groups.h>

#include "kernels/assorted/device_helpers.cuh"

namespace launchfit::assorted {
namespace {

__global__ void blend(Work work) {
  for_each_item(work.items,
                [&](int i) { work.values[i] = 0.5F * work.values[i] + fraction(work.random[i]); });
}

__global__ void convert(Work work) {
  for_each_item(work.items, [&](int i) { work.values[i] = fraction(work.random[i]); });
}

__global__ void tiny(Work work) {
  for_each_item(work.items, [&](int i) { work.values[i] = sqrtf(fraction(work.random[i])); });
}

__global__ void gather(Work work) {
  for_each_item(work.items, [&](int i) {
    work.values[i] = fraction(work.random[work.random[i] % buffer_items]);
  });
}

__global__ void atomic_total(Work work) {
  unsigned sum = 0;
  for_each_item(work.items, [&](int i) { sum += work.random[i] & 1U; });
  atomicAdd(&work.counts[threadIdx.x % 4], sum);
}

__global__ void histogram(Work work) {
  constexpr unsigned bins = 2048;
  __shared__ unsigned local[bins];
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for_each_item(work.items, [&](int i) { atomicAdd(&local[work.random[i] % bins], 1U); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    atomicAdd(&work.counts[bin], local[bin]);
  }
}

__global__ void reduce(Work work) {
  __shared__ unsigned of_warp[32];
  unsigned sum = 0;
  for_each_item(work.items, [&](int i) { sum += work.random[i] >> 24U; });
  for (unsigned lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(whole_warp, sum, lanes);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) sum += of_warp[warp];
  atomicAdd(work.counts, sum);
}

/// Runs of 64 rows share a length, and a few runs are far longer than the rest.
__global__ void ragged_rows(Work work) {
  for_each_item(work.items, [&](int row) {
    const int length = static_cast<int>(3.0F / (0.01F + fraction(work.random[row / 64])));
    float sum = 0;
    for (int k = 0; k < length; ++k) sum += fraction(work.random[row + 4096 * k]);
    work.values[row] = sum;
  });
}

__global__ void mandelbrot(Work work) {
  for_each_item(work.items, [&](int i) {
    const float real = -2.0F + 2.6F * static_cast<float>(i) / static_cast<float>(work.items);
    const float imaginary = static_cast<float>(i % 1000) * 0.0024F - 1.2F;
    float x = 0;
    float y = 0;
    unsigned steps = 0;
    for (; steps < 300 && x * x + y * y < 4.0F; ++steps) {
      const float next = x * x - y * y + real;
      y = 2.0F * x * y + imaginary;
      x = next;
    }
    work.counts[i] = steps;
  });
}

/// Few items, each with a long calculation.
__global__ void integrate(Work work) {
  for_each_item(work.items, [&](int i) {
    const float frequency = fraction(work.random[i]);
    float sum = 0;
    for (int step = 0; step < 1500; ++step) sum += __sinf(frequency * static_cast<float>(step));
    work.values[i] = sum;
  });
}

__global__ void many_registers(Work work) {
  constexpr int terms = 72;
  for_each_item(work.items, [&](int i) {
    float state[terms];
#pragma unroll
    for (int k = 0; k < terms; ++k) state[k] = fraction(work.random[i] * (2U * k + 1));
#pragma unroll 1
    for (int pass = 0; pass < 10; ++pass) {
#pragma unroll
      for (int k = 0; k < terms; ++k) state[k] = state[k] * state[(k + 7) % terms] + 0.1F;
    }
    work.values[i] = state[0] + state[terms / 2];
  });
}

/// Each block first builds a table, so blocks are dear.
__global__ void calibrate(Work work) {
  constexpr unsigned entries = 4096;
  __shared__ float table[entries];
  for (unsigned k = threadIdx.x; k < entries; k += blockDim.x) {
    table[k] = logf(1.0F + fraction(work.random[k]));
  }
  __syncthreads();
  for_each_item(work.items, [&](int i) { work.values[i] = table[work.random[i] % entries]; });
}

__global__ void relax(Work work) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int sweep = 0; sweep < 16; ++sweep) {
    const float* const from = work.values + (sweep % 2 == 0 ? 0 : work.items);
    float* const to = work.values + (sweep % 2 == 0 ? work.items : 0);
    for_each_item(work.items,
                  [&](int i) { to[i] = 0.5F * (from[i] + from[i + 1 == work.items ? 0 : i + 1]); });
    grid.sync();
  }
}

}  // namespace

const std::vector<KernelInfo>& kernels() {
  static const std::vector<KernelInfo> all{
      {"blend", address(blend), 16'000'000},
      {"convert", address(convert), 2'000'000},
      {"tiny", address(tiny), 3'000},
      {"gather", address(gather), 3'000'000},
      {"atomic_total", address(atomic_total), 2'000'000},
      {"histogram", address(histogram), 6'000'000},
      {"reduce", address(reduce), 16'000'000},
      {"ragged_rows", address(ragged_rows), 1'500'000},
      {"mandelbrot", address(mandelbrot), 2'000'000},
      {"integrate", address(integrate), 30'000},
      {"many_registers", address(many_registers), 600'000},
      {"calibrate", address(calibrate), 2'500'000},
      {"relax", address(relax), 150'000, true},
  };
  return all;
}

}  // namespace launchfit::assorted
