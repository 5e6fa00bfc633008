#include "survey/verdict.hpp"

#include <spdlog/fmt/fmt.h>

#include <set>

#include "service/src/launch_rules.hpp"
#include "survey/safe_blocks.hpp"

namespace launchfit::detail::inline survey {
namespace {

using Grid = SizeRule::Grid;

constexpr SizeRule few_blocks_rule{.grid = Grid::Few};

bool any_launch(const Experiments& experiments, const std::function<bool(std::size_t)>& test) {
  for (std::size_t launch = 0; launch < experiments.launches().size(); ++launch) {
    if (test(launch)) return true;
  }
  return false;
}

/// Whether the launch's results show it when blocks are missing. A sum changes few words, but each
/// quarter of the grid adds to it.
bool shows_lost_work(Experiments& experiments, std::size_t launch) {
  const ReplayedLaunch& replayed = experiments.launches()[launch];
  if (!replayed.is_disturbed || replayed.changed_words == 0) return false;
  std::set<words::Count> digests;
  for (const double share : {0.25, 0.5, 0.75}) {
    const CheckResult result = experiments.on_launch(launch, {.amount = share});
    if (result.kind != CheckResult::Kind::Different) return false;
    if (replayed.changed_words >= telling_words) return true;
    digests.insert(result.difference.digest);
  }
  return digests.size() == 3;
}

bool shows_looping(Experiments& experiments, std::size_t launch) {
  const ReplayedLaunch& replayed = experiments.launches()[launch];
  const bool has_several_axes = dimensions_of(grid_extent(replayed.own)) > 1;
  return blocks_of(replayed.own) > 1 &&
         replayed.changed_words >= (has_several_axes ? telling_words : 1) &&
         experiments.is_slower_with_few_blocks(launch);
}

SizeFinding finding_of(SizeVerdict verdict, std::string reason, const Experiments& experiments,
                       SafeBlocks safe = {}) {
  safe.blocks.insert(safe.blocks.begin(), block_extent(experiments.largest().own));
  if (safe.limits) safe.limits->cooperative = experiments.largest().is_cooperative;
  return {verdict, std::move(reason), std::move(safe.blocks), safe.limits};
}

/// For a kernel that is right with few blocks, and slower.
SizeFinding judge_grid_stride(Experiments& experiments) {
  const ReplayedLaunch& largest = experiments.largest();
  // An odd count shows a kernel that divides its work by the grid and drops the rest.
  for (const SizeRule& smaller : {SizeRule{.amount = 0.5}, SizeRule{.amount = 0.37},
                                  SizeRule{.grid = Grid::Blocks, .amount = 7}}) {
    if (!experiments.agrees(smaller))
      return finding_of(SizeVerdict::Unknown,
                        "some smaller grids give its results, and others do not", experiments);
  }
  SafeBlocks safe =
      find_safe_blocks(experiments, few_blocks_rule, [](const Extent& /*block*/) { return true; });
  const Extent own = block_extent(largest.own);
  const int axes = dimensions_of(grid_extent(largest.own));
  if (safe.blocks.empty() && dimensions_of(own) == 1)
    safe.limits = {.block_multiple = own.x, .max_block = own.x};
  if (safe.limits && safe.limits->dimensions != axes) safe.limits.reset();

  const int wave = resident_blocks_of(largest.room, threads_of(largest.own));
  const SizeRule large{.grid = Grid::Blocks,
                       .amount = largest.is_cooperative ? wave : 32.0 * largest.room.sm_count + 1};
  const bool allows_larger = experiments.agrees(large) &&
                             (largest.is_cooperative || experiments.agrees({.grid = Grid::Spare}));
  if (allows_larger)
    return finding_of(SizeVerdict::GridStride, "few blocks do all its work, and take longer",
                      experiments, safe);
  std::int64_t least = blocks_of(largest.own);
  for (const ReplayedLaunch& launch : experiments.launches())
    least = std::min(least, blocks_of(launch.own));
  if (safe.limits) safe.limits->max_grid = static_cast<int>(least);
  SizeFinding finding = finding_of(
      SizeVerdict::GridStride,
      fmt::format("few blocks do all its work, but more than its own change it, so keep to {}",
                  least),
      experiments, safe);
  finding.most_blocks = least;
  return finding;
}

/// Where every launch has one block on an axis, that axis may as well count rows as threads.
bool changes_only_tested_axes(const Extent& block, const Experiments& experiments) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto has_several_blocks = [&](const ReplayedLaunch& launch) {
      return axes_of(grid_extent(launch.own)).at(axis) > 1;
    };
    if (axes_of(block).at(axis) != axes_of(block_extent(experiments.largest().own)).at(axis) &&
        std::ranges::none_of(experiments.launches(), has_several_blocks))
      return false;
  }
  return true;
}

/// A kernel with a block for each row and a bounds check also bears smaller blocks in a larger
/// grid.
bool counts_blocks_and_not_threads(Experiments& experiments) {
  Extent larger = block_extent(experiments.largest().own);
  Extent smaller = larger;
  larger.x *= 2;
  smaller.x /= 4;
  if (volume_of(larger) > experiments.largest().room.max_block)
    return volume_of(smaller) >= 32 && experiments.agrees({smaller, Grid::Same});
  return !experiments.agrees({larger}) && experiments.agrees({larger, Grid::Same});
}

SafeBlocks blocks_with_same_threads(Experiments& experiments) {
  if (counts_blocks_and_not_threads(experiments)) return {};
  SafeBlocks safe = find_safe_blocks(experiments, {}, [&](const Extent& block) {
    return changes_only_tested_axes(block, experiments);
  });
  if (!safe.limits) return safe;
  safe.limits->coverage = Coverage::ThreadPerItem;
  // The service would fold the other axes of the grid into the block.
  if (any_launch(experiments, [&](std::size_t i) {
        return dimensions_of(grid_extent(experiments.launches()[i].own)) > safe.limits->dimensions;
      }))
    safe.limits.reset();
  return safe;
}

/// A smaller block may match only because the captured rows were short, so it needs a sign of a
/// loop.
SafeBlocks blocks_with_same_grid(Experiments& experiments) {
  const Extent own = block_extent(experiments.largest().own);
  SafeBlocks safe = find_safe_blocks(experiments, {.grid = Grid::Same},
                                     [](const Extent& /*block*/) { return true; });
  const auto is_smaller = [&](const Extent& block) {
    return block.x < own.x || block.y < own.y || block.z < own.z;
  };
  if (std::ranges::any_of(safe.blocks, is_smaller)) {
    const SizeRule least{std::ranges::min(safe.blocks, {}, volume_of), Grid::Same};
    const bool loops =
        (dimensions_of(own) == 1 &&
         any_launch(experiments,
                    [&](std::size_t i) { return experiments.takes_longer(i, least, {}); })) ||
        experiments.agrees({Extent{}, Grid::Same});
    if (!loops) std::erase_if(safe.blocks, is_smaller);
  }
  return {safe.blocks};
}

const char* why_no_evidence(const Experiments& experiments) {
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(experiments.launches(), test);
  };
  if (all([](const ReplayedLaunch& launch) { return launch.changed_words == 0; }))
    return "no captured launch changed any memory";
  if (all([](const ReplayedLaunch& launch) { return blocks_of(launch.own) == 1; }))
    return "every captured launch had one block";
  if (all([](const ReplayedLaunch& launch) { return !launch.is_disturbed; }))
    return "its memory cannot be disturbed, so spare threads cannot be shown to do nothing";
  return "the captured launches do too little to show lost work";
}

}  // namespace

SizeFinding find_verdict(Experiments& experiments) {
  const bool loops =
      experiments.agrees(few_blocks_rule) &&
      any_launch(experiments, [&](std::size_t i) { return shows_looping(experiments, i); });
  if (loops) return judge_grid_stride(experiments);
  if (!any_launch(experiments, [&](std::size_t i) { return shows_lost_work(experiments, i); })) {
    const bool is_tied =
        !experiments.agrees(few_blocks_rule) && !experiments.agrees({.grid = Grid::Spare});
    return is_tied && experiments.largest().is_disturbed
               ? finding_of(SizeVerdict::Fixed, "both fewer and more blocks change its results",
                            experiments)
               : finding_of(SizeVerdict::Unknown, why_no_evidence(experiments), experiments);
  }
  const bool allows_spare = experiments.agrees({.grid = Grid::Spare});
  if (SafeBlocks safe = allows_spare ? blocks_with_same_threads(experiments) : SafeBlocks{};
      !safe.blocks.empty()) {
    return finding_of(SizeVerdict::ThreadPerItem,
                      "missing threads change its results, and spare ones do nothing", experiments,
                      std::move(safe));
  }
  if (SafeBlocks safe = blocks_with_same_grid(experiments); !safe.blocks.empty())
    return finding_of(SizeVerdict::BlockPerItem,
                      "missing blocks change its results, and other blocks do not", experiments,
                      std::move(safe));
  return finding_of(SizeVerdict::Fixed,
                    allows_spare ? "other blocks change its results, or cannot be shown not to"
                                 : "spare threads change its results",
                    experiments);
}

}  // namespace launchfit::detail::inline survey
