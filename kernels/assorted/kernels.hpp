#pragma once

#include <cstdint>
#include <vector>

// Unlike grid-stride kernels, for judging how well sizes are chosen.

namespace launchfit::assorted {

inline constexpr int buffer_items = 24 << 20;

/// The one argument of every kernel. Each array has at least `buffer_items` elements.
struct Work {
  int items = 0;
  const std::uint32_t* random = nullptr;
  float* values = nullptr;
  unsigned* counts = nullptr;
};

struct KernelInfo {
  const char* name;
  void* pointer;
  int items;  ///< In a usual launch. Half as many again are safe too.
  bool cooperative = false;
};

const std::vector<KernelInfo>& kernels();

/// Histograms, dot products and others, to which nothing in the learner was fitted.
const std::vector<KernelInfo>& held_out_kernels();

}  // namespace launchfit::assorted
