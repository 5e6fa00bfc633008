#pragma once

#include <string_view>

#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// A number or a boolean where the text is one, and else the text.
Value value_from_text(std::string_view text);

/// Reads `name=value,Tool:name=value,Tool[1]:name=value`, leaving out the pins of other tools and
/// indices. Throws ArgumentError for one that the space cannot take.
Parameters parse_pins(std::string_view text, std::string_view tool, int index,
                      const SpaceModel& model);

/// The space with each pinned parameter down to that value. Pinning one that exists only under some
/// formulation narrows that formulation, and the others still compete. Throws ArgumentError.
Space pinned(const Space& space, const Parameters& pins);

/// As C++ text. A real number stays one, so that `1 / X` does not become an integer division.
std::string literal_of(const Value& value);

}  // namespace launchfit::detail::inline tuning
