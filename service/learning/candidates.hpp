#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "service/src/launch_rules.hpp"

namespace launchfit::detail::inline service {

/// Where a size lies among the others. Near ones tend to be about as fast.
struct Position {
  float block = 0;    ///< log2 of the threads in a block.
  float threads = 0;  ///< log2 of the threads in the grid.
  float width = 0;    ///< log2 of `block_x`, for a kernel of several dimensions.
};

/// A candidate is judged as if it took `added_us` longer, and at least `least_us`.
struct Handicap {
  float added_us = 0;
  float least_us = 0;
};

struct CandidateSize {
  Fit fit{};
  Position position{};
  bool is_seed = false;  ///< Worth trying before anything is known.
  Handicap handicap{};
  /// It is served in place of the incumbent until it proves slower, having won on other work.
  bool is_favourite = false;
  /// A favourite that stays on less evidence than a challenger needs.
  bool has_benefit_of_doubt = false;
};

/// What a search knows before it has timed anything.
struct KnownSizes {
  Fit incumbent{};
  std::optional<Fit> favourite{};
  /// Winners of related searches, most alike first. They need not be legal.
  std::vector<LaunchConfiguration> suggestions{};
};

/// Legal sizes that differ in effect on a problem of `items`, which may be `unspecified_size`. The
/// incumbent comes first, then the suggestions, and then the other seeds, safest first.
///
/// With no size, the next launch may have far more work, so a grid that fills less of the GPU than
/// the occupancy size has a handicap. `sharers` is how many such launches run side by side.
std::vector<CandidateSize> make_candidates(const LaunchRules& rules, const Registration& kernel,
                                           const KernelResources& resources,
                                           const KnownSizes& start, std::int64_t items,
                                           double sharers = 1);

}  // namespace launchfit::detail::inline service
