#pragma once

#include <cstddef>
#include <cstdint>

// The stages of a weighted sum. Each kernel takes one `Stage`, and blocks of whole warps.

namespace launchfit::reduction {

/// What the running sums are held in. `Compensated` is a pair of doubles.
enum class Accumulator { Compensated, Double, Float };

struct Stage {
  const void* input = nullptr;
  const float* weights = nullptr;  ///< Where the input is the values themselves.
  std::int64_t count = 0;
  void* output = nullptr;  ///< The products, or a partial sum for each block.
  /// If this is set, it gets the sum in place of `output`: stored by a grid of one block, or else
  /// added atomically.
  double* total = nullptr;
};

std::size_t product_bytes(Accumulator accumulator);
std::size_t partial_bytes(Accumulator accumulator);

/// Multiplies values by weights, a thread to each.
const void* product_kernel(Accumulator accumulator);

/// Sums the products, or if `fused` the values times the weights. Grid-stride, and each thread
/// loads 1, 2 or 4 terms at a time.
const void* partial_kernel(Accumulator accumulator, bool fused, int width);

/// Sums partial sums. Grid-stride.
const void* pass_kernel(Accumulator accumulator);

}  // namespace launchfit::reduction
