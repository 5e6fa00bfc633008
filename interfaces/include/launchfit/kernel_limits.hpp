#pragma once

#include <optional>

namespace launchfit {

/// How a kernel's threads cover its items.
enum class Coverage {
  GridStride,     ///< Threads loop, so any grid is right.
  ThreadPerItem,  ///< The grid must hold a thread for each item. Spare threads do nothing.
};

/// The launches at which a kernel is correct. CUDA cannot tell, so its author declares them.
struct KernelLimits {
  int block_multiple = 32;          ///< Threads per block are a multiple of this.
  int max_block = 0;                ///< Most threads per block; 0 leaves it to the hardware.
  int shared_bytes_per_thread = 0;  ///< Dynamic shared memory that grows with the block.
  Coverage coverage = Coverage::GridStride;  ///< Whether the grid may be smaller than the problem.
  int dimensions = 1;                        ///< How many of x, y and z the kernel indexes.
  bool cooperative = false;                  ///< The whole grid must be resident at once.
  int max_grid = 0;  ///< Most blocks in the grid, over all its axes; 0 for no limit.
  /// Whether threads per block must be a power of two. Left unset, they are while a `ThreadPerItem`
  /// kernel is learned, since many such kernels are right only if the block divides the problem.
  std::optional<bool> power_of_two_blocks{};
};

}  // namespace launchfit
