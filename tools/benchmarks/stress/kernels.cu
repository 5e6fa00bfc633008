#include "tools/benchmarks/stress/kernels.hpp"

namespace launchfit::stress {
namespace {

__global__ void add_one_kernel(Counters counters) {
  const int stride = static_cast<int>(gridDim.x * blockDim.x);
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < counters.count;
       i += stride) {
    counters.values[i] += 1;
  }
}

__global__ void wait_kernel(Counters counters) {
  constexpr long long give_up_cycles = 10'000'000'000;
  const volatile int* const first = counters.values;
  const long long start = clock64();
  while (*first == 0 && clock64() - start < give_up_cycles) __nanosleep(1000);
  counters.values[1] = *first == 0 ? 1 : 0;
}

}  // namespace

Kernel add_one() { return add_one_kernel; }
Kernel wait_for_first() { return wait_kernel; }

}  // namespace launchfit::stress
