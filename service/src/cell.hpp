#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <launchfit/problem_size.hpp>
#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline service {

/// A range of usage and a class of sizes, within which a kernel has one answer.
struct Cell {
  std::uint8_t usage_start = 0;
  std::uint8_t usage_end = max_usage;
  SizeClass size_class = any_size;  ///< For a look-up with no size, and wherever size is no matter.

  /// Tells apart the cells of one plan. Below 2^16.
  [[nodiscard]] std::uint64_t number() const {
    return std::uint64_t{usage_start} << 8U | static_cast<std::uint8_t>(size_class);
  }
  bool operator==(const Cell&) const = default;
};

/// The part of `cell` that is in the same band of measurement as `usage`. There is a band for one
/// busy thread, for two, for three or four, for five to eleven, and for more.
constexpr Cell within_measured_band(Cell cell, int usage) {
  for (const std::uint8_t edge : std::array<std::uint8_t, 4>{25, 60, 80, 92}) {
    if (edge <= usage) cell.usage_start = std::max(cell.usage_start, edge);
    if (edge > usage) cell.usage_end = std::min<std::uint8_t>(cell.usage_end, edge - 1);
  }
  return cell;
}

/// `unspecified_size` if there is none. A product too large to hold is cut.
constexpr std::int64_t items_of(const ProblemSize& size) {
  if (size.x == unspecified_size) return unspecified_size;
  std::int64_t items = 0;
  const bool overflows = __builtin_mul_overflow(size.x, size.y, &items) ||
                         __builtin_mul_overflow(items, size.z, &items);
  return overflows ? unspecified_size - 1 : items;
}

constexpr SizeClass size_class_of(const ProblemSize& size) {
  return size.x == unspecified_size ? any_size : profiles::size_class_of(items_of(size));
}

}  // namespace launchfit::detail::inline service
