#include "tests/gpu/kernels.hpp"

#include <cooperative_groups.h>

#include <launchfit/launch.hpp>

// Clusters exist from compute capability 9.0.
// Clang, which only lints this file, knows none of over 15 blocks.
#if (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900) || !defined(__NVCC__)
#define CLUSTER_OF(blocks)
#else
#define CLUSTER_OF(blocks) __cluster_dims__(blocks, 1, 1)
#endif

namespace launchfit::test::gpu {
namespace {

__device__ void count(Tally* tally) { atomicAdd(&tally->threads, 1ULL); }

__global__ void plain_kernel(Tally* tally) { count(tally); }
__global__ void __launch_bounds__(256) bounded_kernel(Tally* tally) { count(tally); }
__global__ void CLUSTER_OF(4) small_cluster_kernel(Tally* tally) { count(tally); }
__global__ void CLUSTER_OF(16) large_cluster_kernel(Tally* tally) { count(tally); }

__global__ void register_kernel(Tally* tally) {
  constexpr int live_values = 48;
  const volatile unsigned long long* const source = &tally->threads;
  unsigned long long values[live_values];
#pragma unroll
  for (unsigned long long& value : values) value = *source;
  unsigned long long mixed = *source;
#pragma unroll
  for (const unsigned long long value : values) mixed = mixed * mixed + value;
  atomicAdd(&tally->threads, mixed == ~0ULL ? 0ULL : 1ULL);
}

__global__ void shared_kernel(Tally* tally) {
  __shared__ volatile char cells[20'000];
  cells[threadIdx.x] = 1;
  if (cells[threadIdx.x] == 1) count(tally);
}

__global__ void synchronising_kernel(Tally* tally) {
  cooperative_groups::this_grid().sync();
  count(tally);
}

__global__ void increment_kernel(Counters counters) {
  const int stride = static_cast<int>(gridDim.x * blockDim.x);
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < counters.count;
       i += stride) {
    counters.values[i] += 1;
  }
}

__global__ void waiting_kernel(Counters flag) {
  constexpr long long give_up_cycles = 20'000'000'000;
  const volatile int* const raised = flag.values;
  for (const long long start = clock64(); *raised == 0 && clock64() - start < give_up_cycles;) {
    __nanosleep(1000);
  }
}

template <typename Body>
__global__ void for_each_kernel(int count, Body body) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) body(i);
}

template <int Amount>
struct Add {
  __device__ void operator()(int i) const { values[i] += Amount; }
  int* values;
};

}  // namespace

template <int Amount>
int add_in_one_call(const IKernelSizeOptimizer& optimizer, Counters counters) {
  return launch_kernel(optimizer, for_each_kernel<Add<Amount>>, {32, 0, 0, Coverage::ThreadPerItem},
                       {counters.count}, counters.count, Add<Amount>{counters.values});
}
template int add_in_one_call<1>(const IKernelSizeOptimizer&, Counters);
template int add_in_one_call<10>(const IKernelSizeOptimizer&, Counters);

int synchronise_in_one_call(const IKernelSizeOptimizer& optimizer, Tally* tally, int shared_bytes) {
  KernelLimits limits;
  limits.cooperative = true;
  return launch_kernel(optimizer, synchronising_kernel, limits, {{}, nullptr, shared_bytes}, tally);
}

CountersKernel increment() { return increment_kernel; }
CountersKernel wait_for_flag() { return waiting_kernel; }
Kernel plain() { return plain_kernel; }
Kernel bounded_to_256() { return bounded_kernel; }
Kernel many_registers() { return register_kernel; }
Kernel static_shared_20000() { return shared_kernel; }
Kernel grid_synchronising() { return synchronising_kernel; }
Kernel clusters_of_4() { return small_cluster_kernel; }
Kernel clusters_of_16() { return large_cluster_kernel; }

}  // namespace launchfit::test::gpu
