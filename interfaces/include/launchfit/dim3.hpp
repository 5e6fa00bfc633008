#pragma once

// Between Launchfit's sizes and CUDA's `dim3`. This header alone needs the CUDA Toolkit's headers.

#include <vector_types.h>

#include <launchfit/launch_configuration.hpp>

namespace launchfit {

/// The first value between `<<<` and `>>>`.
inline dim3 grid_of(const LaunchConfiguration& sizes) {
  return {static_cast<unsigned>(sizes.grid_x), static_cast<unsigned>(sizes.grid_y),
          static_cast<unsigned>(sizes.grid_z)};
}

/// The second value between `<<<` and `>>>`.
inline dim3 block_of(const LaunchConfiguration& sizes) {
  return {static_cast<unsigned>(sizes.block_x), static_cast<unsigned>(sizes.block_y),
          static_cast<unsigned>(sizes.block_z)};
}

/// For a program's own sizes, as `add_kernel` takes them.
inline LaunchConfiguration configuration_of(dim3 grid, dim3 block) {
  return {static_cast<int>(grid.x),  static_cast<int>(grid.y),  static_cast<int>(grid.z),
          static_cast<int>(block.x), static_cast<int>(block.y), static_cast<int>(block.z)};
}

}  // namespace launchfit
