#pragma once

#include <vector>

// The stress host's own kernels. Each takes one `Counters`.

namespace launchfit::stress {

struct Counters {
  int* values = nullptr;
  int count = 0;
};
using Kernel = void (*)(Counters);

/// Grid-stride. Adds 1 to each value.
Kernel add_one();

/// Runs until the first value is above 0. It gives up after some seconds, and sets the second to 1.
Kernel wait_for_first();

/// Kernels that nothing launches, in a module that nothing else loads.
std::vector<Kernel> unused_kernels();

}  // namespace launchfit::stress
