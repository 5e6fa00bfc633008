#pragma once

#include <cstdint>

#include <launchfit/problem_size.hpp>
#include "profiles/src/profile.hpp"

namespace launchfit::detail {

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

/// `unspecified_size` if there is none. A product too large to hold is cut.
constexpr std::int64_t items_of(const ProblemSize& size) {
  if (size.x == unspecified_size) return unspecified_size;
  std::int64_t items = 0;
  const bool overflows = __builtin_mul_overflow(size.x, size.y, &items) ||
                         __builtin_mul_overflow(items, size.z, &items);
  return overflows ? unspecified_size - 1 : items;
}

constexpr SizeClass size_class_of(const ProblemSize& size) {
  return size.x == unspecified_size ? any_size : size_class_of(items_of(size));
}

}  // namespace launchfit::detail
