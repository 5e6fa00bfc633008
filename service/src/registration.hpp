#pragma once

#include <launchfit/kernel_limits.hpp>
#include <launchfit/optimizer.hpp>
#include "service/device/platform.hpp"
#include "service/src/kernel_key.hpp"

namespace launchfit::detail {

/// What the client said about one kernel.
struct Registration {
  KernelKey key{};
  KernelAddress address{};
  KernelLimits limits{};
  int block_hint = 0;         ///< 0 for none. Hints are saved with the profile, for tuners to try.
  int grid_hint = 0;          ///< 0 for none.
  int max_total_threads = 0;  ///< 0 for no limit.

  [[nodiscard]] bool declares_the_same(const Registration& other) const;
};

/// Throws ArgumentError if anything in the batch is null, negative or past a limit.
void check_batch(const KernelBatch& batch);

/// Kernel `i` of a checked batch. Its key borrows the batch's name.
Registration registration_of(const KernelBatch& batch, int i);

}  // namespace launchfit::detail
