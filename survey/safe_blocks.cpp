#include "survey/safe_blocks.hpp"

namespace launchfit::detail::inline survey {
namespace {

using Test = std::function<bool(const Extent&)>;

/// Whether the block could be left partly filled where the own one is not, and no launch shows that
/// this works. Without `shows_small_losses`, no launch can.
bool is_untested_when_partial(const Extent& block, std::span<const ReplayedLaunch> launches,
                              bool shows_small_losses) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const int extent = axes_of(block).at(axis);
    const auto divides_own = [&](const ReplayedLaunch& launch) {
      return axes_of(block_extent(launch.own)).at(axis) % extent == 0;
    };
    const auto is_partly_filled = [&](const ReplayedLaunch& launch) {
      const std::int64_t threads = std::int64_t{axes_of(block_extent(launch.own)).at(axis)} *
                                   axes_of(grid_extent(launch.own)).at(axis);
      return shows_small_losses && launch.is_disturbed && threads % extent != 0;
    };
    if (!std::ranges::all_of(launches, divides_own) &&
        std::ranges::none_of(launches, is_partly_filled))
      return true;
  }
  return false;
}

struct Search {
  std::vector<Extent> passed{};
  bool has_tried_odd = false;  ///< A block that is no power of two.
  bool has_odd_failed = false;
  bool has_any_failed = false;
};

/// Powers of two go outwards until one fails on each side. The others are tried between those ends.
Search search_line(const Extent& own, std::span<const Extent> blocks, const Test& passes) {
  Search search;
  int too_small = 0;
  int too_large = std::numeric_limits<int>::max();
  for (const Extent& block : blocks) {
    if (!has_power_of_two(block) || block.x <= too_small || block.x >= too_large) continue;
    if (passes(block)) {
      search.passed.push_back(block);
    } else {
      (block.x < own.x ? too_small : too_large) = block.x;
      search.has_any_failed = true;
    }
  }
  if (search.passed.empty()) return search;
  const auto [least, most] = std::ranges::minmax(search.passed, {}, &Extent::x);
  const int step = has_power_of_two(own) ? std::min(least.x, own.x) : least.x;
  const int last = std::max(most.x, own.x);
  std::vector<Extent> odd;
  for (const Extent& block : blocks) {
    if (has_power_of_two(block) || block.x % step != 0 || block.x > last) continue;
    search.has_tried_odd = true;
    search.has_odd_failed = !passes(block);
    if (search.has_odd_failed) return search;
    odd.push_back(block);
  }
  search.passed.insert(search.passed.end(), odd.begin(), odd.end());
  return search;
}

/// It gives up if the nearest few all fail.
Search search_shapes(std::span<const Extent> blocks, const Test& passes) {
  constexpr std::size_t nearest = 4;
  Search search;
  for (std::size_t i = 0; i < blocks.size() && (i < nearest || !search.passed.empty()); ++i) {
    const bool is_odd = !has_power_of_two(blocks[i]);
    search.has_tried_odd = search.has_tried_odd || is_odd;
    if (passes(blocks[i])) {
      search.passed.push_back(blocks[i]);
    } else {
      search.has_any_failed = true;
      search.has_odd_failed = search.has_odd_failed || is_odd;
    }
  }
  return search;
}

KernelLimits limits_of_line(const Extent& own, std::vector<Extent> blocks, bool allows_odd,
                            int most_threads) {
  if (has_power_of_two(own) && own.x >= 32) blocks.push_back(own);
  const auto [least, most] = std::ranges::minmax(blocks, {}, &Extent::x);
  return {.block_multiple = least.x,
          .max_block = most.x + least.x > most_threads ? 0 : most.x,
          .power_of_two_blocks = !allows_odd};
}

}  // namespace

SafeBlocks find_safe_blocks(Experiments& experiments, SizeRule rule, const Test& may_try) {
  constexpr int most_lost_workers = 3;
  const ReplayedLaunch& largest = experiments.largest();
  const Extent own = block_extent(largest.own);
  const std::vector<Extent> blocks = other_blocks(own, largest.room.max_block);
  const int lost_before = experiments.lost_workers();
  const Test passes = [&](const Extent& block) {
    rule.block = block;
    return experiments.lost_workers() - lost_before < most_lost_workers && may_try(block) &&
           experiments.agrees(rule);
  };
  const bool is_line = dimensions_of(own) == 1;
  Search search = is_line ? search_line(own, blocks, passes) : search_shapes(blocks, passes);

  // A kernel may be right only if its block divides the problem. Odd blocks would have shown that,
  // unless the result is one long sum, whose rounding hides a lost part of a block.
  const bool shows_small_losses = rule.grid != SizeRule::Grid::Threads ||
                                  !experiments.needed_rounding() ||
                                  largest.changed_words >= telling_words;
  const bool allows_odd = search.has_tried_odd && !search.has_odd_failed && shows_small_losses;
  if (rule.grid == SizeRule::Grid::Threads && !allows_odd) {
    const auto is_doubtful = [&](const Extent& block) {
      return is_untested_when_partial(block, experiments.launches(), shows_small_losses);
    };
    search.has_any_failed = std::erase_if(search.passed, is_doubtful) > 0 || search.has_any_failed;
  }
  if (search.passed.empty()) return {};
  SafeBlocks safe{search.passed};
  if (is_line) {
    safe.limits = limits_of_line(own, search.passed, allows_odd, largest.room.max_block);
  } else if (!search.has_any_failed && own.x > 1 && own.y > 1) {
    safe.limits = {.dimensions = dimensions_of(own), .power_of_two_blocks = !allows_odd};
  }
  return safe;
}

}  // namespace launchfit::detail::inline survey
