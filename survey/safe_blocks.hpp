#pragma once

#include <functional>

#include <launchfit/kernel_limits.hpp>
#include "survey/experiments.hpp"

namespace launchfit::detail::inline survey {

struct SafeBlocks {
  std::vector<Extent> blocks{};  ///< Without the own one.
  /// Limits on the block that allow only sizes like those, if there are such limits.
  std::optional<KernelLimits> limits{};
};

/// Tries `rule` with other blocks, outwards from the kernel's own. `may_try` can rule some out.
SafeBlocks find_safe_blocks(Experiments& experiments, SizeRule rule,
                            const std::function<bool(const Extent&)>& may_try);

}  // namespace launchfit::detail::inline survey
