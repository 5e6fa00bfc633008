#pragma once

#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// One of `count` runs of a space's configurations, in their order, of nearly equal length.
struct Part {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] std::uint64_t start_in(std::uint64_t total) const {
    return index * (total / count) + std::min(index, total % count);
  }
  [[nodiscard]] std::uint64_t length_in(std::uint64_t total) const {
    return total / count + (index < total % count ? 1 : 0);
  }
};

/// The space with only these configurations, the first as its default. Its points are unchanged.
Space restricted(const Space& space, const std::vector<Point>& points);

/// Every part has `first` as its default, since results are checked against it and compared with
/// it. Throws ArgumentError if the space cannot be counted.
Space part_of(const Space& space, const Part& part, const Parameters& first);

}  // namespace launchfit::detail::inline tuning
