#pragma once

#include "campaign/plan.hpp"

namespace launchfit::detail::inline campaign {

/// One number that describes a shape.
struct SizeAxis {
  std::string name{};
  std::int64_t least = 1;
  std::int64_t most = INT64_MAX - 1;
  std::optional<std::int64_t> usual{};  ///< Its value where none is given.
  bool is_extent = true;                ///< Part of `5x5x8`. These come first.
  std::vector<std::string> words{};     ///< If it has any, its value is a position in them.
};

/// One item of a campaign's `sizes`, as written: values for every extent, one shape, or values for
/// each named axis.
struct SizeItem {
  struct Values {
    Located axis{};  ///< With no text unless the item names its axes.
    std::vector<Located> texts{};
  };

  enum class Kind { ForAllExtents, OneShape, ByName };

  Kind kind = Kind::ForAllExtents;
  std::string place{};
  std::vector<Values> values{};
};

/// Sorted, and each once. With no items, every axis takes its usual value. Throws InputError.
std::vector<Shape> shapes_of(const std::vector<SizeItem>& items, const std::vector<SizeAxis>& axes,
                             const std::string& file);

/// As `5x5x8`, and then any other axis that is not as usual, as in `64x64x1_permutation=ZXY`.
std::string shape_name(const Shape& shape, const std::vector<SizeAxis>& axes);

}  // namespace launchfit::detail::inline campaign
