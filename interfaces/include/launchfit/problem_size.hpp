#pragma once

#include <cstdint>
#include <limits>

namespace launchfit {

namespace detail {
inline constexpr std::int64_t unspecified_size = std::numeric_limits<std::int64_t>::max();
}

/// The items of one launch along each axis. The default leaves the size unspecified.
struct ProblemSize {
  constexpr ProblemSize() = default;
  /// A plain count converts to a size with one axis.
  constexpr ProblemSize(std::int64_t items_x, std::int64_t items_y = 1, std::int64_t items_z = 1)
      : x(items_x), y(items_y), z(items_z) {}

  std::int64_t x = detail::unspecified_size;  ///< Items along x.
  std::int64_t y = 1;                         ///< Items along y.
  std::int64_t z = 1;                         ///< Items along z.
};

}  // namespace launchfit
