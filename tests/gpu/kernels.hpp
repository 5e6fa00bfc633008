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

}  // namespace launchfit::test::gpu
