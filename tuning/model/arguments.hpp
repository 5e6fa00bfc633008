#pragma once

#include <spdlog/fmt/fmt.h>

#include <cstdint>

#include <launchfit/errors.hpp>

// What the model's functions share: checks of their arguments, and arithmetic on counts.

namespace launchfit::model {

inline constexpr int warp_lanes = 32;
inline constexpr int word_bytes = 4;  ///< Of a register, and of a bank of shared memory.
inline constexpr int sector_bytes = 32;
inline constexpr int phase_bytes = 128;

inline void require_at_least(const char* what, std::int64_t value, std::int64_t least) {
  if (value < least)
    throw ArgumentError(fmt::format("{} must be {} or more, and not {}", what, least, value));
}

inline void require_element_bytes(int bytes) {
  if (bytes != 2 && bytes != 4 && bytes != 8 && bytes != 16)
    throw ArgumentError(fmt::format("element_bytes must be 2, 4, 8 or 16, and not {}", bytes));
}

/// How many pieces of that size cover a whole of 1 or more.
inline std::int64_t pieces(std::int64_t whole, std::int64_t size) { return (whole - 1) / size + 1; }

inline double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace launchfit::model
