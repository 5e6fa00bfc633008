#pragma once

#include <launchfit/optimizer.hpp>

// Kernels that press on one limit each. Every one takes a `Tally*`, and is right at any size.

namespace launchfit::test::gpu {

/// Counted on the GPU, to show what was launched.
struct Tally {
  unsigned long long threads;
};

using Kernel = void (*)(Tally*);

Kernel plain();
Kernel bounded_to_256();
Kernel many_registers();
Kernel static_shared_20000();
Kernel grid_synchronising();
Kernel clusters_of_4();
Kernel clusters_of_16();

struct Counters {
  int* values;
  int count;
};
using CountersKernel = void (*)(Counters);

/// Adds 1 to each value.
CountersKernel increment();

/// Runs until the first value is not 0, or for about ten seconds.
CountersKernel wait_for_flag();

/// Each launches through `launch_kernel`, and gives the CUDA status. The first adds `Amount` to
/// each value, in a template that runs a function object.
template <int Amount>
int add_in_one_call(const IKernelSizeOptimizer& optimizer, Counters counters);
int synchronise_in_one_call(const IKernelSizeOptimizer& optimizer, Tally* tally, int shared_bytes);

}  // namespace launchfit::test::gpu
