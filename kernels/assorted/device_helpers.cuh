#pragma once

#include "kernels/assorted/kernels.hpp"

namespace launchfit::assorted {

inline constexpr unsigned whole_warp = 0xffffffffU;

template <typename Body>
__device__ void for_each_item(int items, Body body) {
  const int stride = static_cast<int>(gridDim.x * blockDim.x);
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < items; i += stride) {
    body(i);
  }
}

/// From 0 to 1.
inline __device__ float fraction(std::uint32_t bits) {
  return static_cast<float>(bits >> 8U) * 0x1p-24F;
}

inline void* address(void (*kernel)(Work)) { return reinterpret_cast<void*>(kernel); }

}  // namespace launchfit::assorted
