#pragma once

#include "survey/verdict.hpp"

namespace launchfit::detail::inline survey {

struct BestSize {
  SizeRule rule{};  ///< The own sizes, unless others are clearly faster.
  double gain = 1;
  /// A size that the finding allows, and that changed results all the same.
  std::optional<SizeRule> contradiction{};
};

/// Checks and times sizes that the finding allows, through the tuning engine.
BestSize find_best_size(Experiments& experiments, const SizeFinding& finding);

}  // namespace launchfit::detail::inline survey
