#pragma once

#include <launchfit/kernel_limits.hpp>
#include "survey/experiments.hpp"

namespace launchfit::detail::inline survey {

enum class SizeVerdict { GridStride, ThreadPerItem, BlockPerItem, Fixed, Unknown };

/// As a survey's file spells it.
constexpr const char* name_of(SizeVerdict verdict) {
  constexpr std::array names{"grid_stride", "thread_per_item", "block_per_item", "fixed",
                             "unknown"};
  return names.at(static_cast<std::size_t>(verdict));
}

struct SizeFinding {
  SizeVerdict verdict = SizeVerdict::Unknown;
  std::string reason{};          ///< What the verdict rests on, or why there is none.
  std::vector<Extent> blocks{};  ///< Those that are safe. The own one is first.
  /// Nothing if no registration keeps the service to the safe sizes.
  std::optional<KernelLimits> limits{};
  std::optional<std::int64_t> most_blocks{};  ///< For a grid that may shrink but not grow.
};

/// Finds out at which sizes the kernel gives the same results. It is slow to call any safe.
SizeFinding find_verdict(Experiments& experiments);

}  // namespace launchfit::detail::inline survey
