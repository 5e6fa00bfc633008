#include "tuning/problem/launch_shape.hpp"

#include <algorithm>
#include <limits>

namespace launchfit::detail::inline tuning {

Geometry LaunchShape::geometry() const {
  Geometry rounded = unrounded;
  for (int Extent::*const axis : {&Extent::x, &Extent::y, &Extent::z}) {
    // A grid that is spelt out is one step of its own size.
    int& step = rounded.grid_multiple.*axis;
    const std::int64_t blocks = cluster.*axis;
    step = static_cast<int>(std::min<std::int64_t>((step + blocks - 1) / blocks * blocks,
                                                   std::numeric_limits<int>::max()));
    if (rounded.max_grid) (*rounded.max_grid).*axis = std::max((*rounded.max_grid).*axis, step);
  }
  return rounded;
}

}  // namespace launchfit::detail::inline tuning
