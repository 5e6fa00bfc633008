#pragma once

#include <launchfit/variant.hpp>

namespace launchfit::detail::inline tuning {

/// How one kernel of one configuration is launched.
struct LaunchShape {
  Geometry unrounded{};
  Extent cluster{};

  /// With the grid rounded up to whole clusters.
  [[nodiscard]] Geometry geometry() const;
};

}  // namespace launchfit::detail::inline tuning
