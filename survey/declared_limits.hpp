#pragma once

#include "service/src/declarations.hpp"
#include "survey/experiments.hpp"

namespace launchfit::detail::inline survey {

/// What came of the sizes that one registration allows.
struct LimitsCheck {
  std::string name{};    ///< As `Tool[0]`.
  std::string fault{};   ///< A size that changes results, and how; empty if there is none.
  std::string remedy{};  ///< The entry of the `KernelLimits` option that rules out all such sizes.
  /// Other grids changed only what looks like memory for each block, which cannot be compared.
  bool has_memory_per_block = false;
};

LimitsCheck check_declared_limits(Experiments& experiments, const Declaration& declaration);

}  // namespace launchfit::detail::inline survey
