#include "survey/candidate.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "service/src/launch_rules.hpp"
#include "support/table.hpp"

namespace launchfit::detail::inline survey {
namespace {

using Axes = std::array<std::int64_t, 3>;

constexpr int warp_threads = 32;
constexpr std::int64_t largest_block_threads = 1024;

Axes wide_axes(const Extent& extent) { return {extent.x, extent.y, extent.z}; }

/// A grid with one axis gets exactly `count`.
Axes shrunk_to(Axes grid, std::int64_t count) {
  if (grid[1] == 1 && grid[2] == 1) return {count, 1, 1};
  while (grid[0] * grid[1] * grid[2] > count) {
    std::int64_t& longest = *std::ranges::max_element(grid);
    longest = divide_up(longest, 2);
  }
  return grid;
}

Axes few_blocks(Axes grid) {
  constexpr std::int64_t most = 16;
  const std::int64_t count = std::clamp<std::int64_t>(grid[0] * grid[1] * grid[2] / most, 1, most);
  for (std::int64_t& extent : grid) extent = divide_up(extent, 2);
  return shrunk_to(grid, count);
}

Axes grid_for(const SizeRule& rule, const Launch& own, const Axes& block) {
  Axes grid = wide_axes(grid_extent(own));
  const Axes own_block = wide_axes(block_extent(own));
  if (rule.grid == SizeRule::Grid::Few) return few_blocks(grid);
  if (rule.grid == SizeRule::Grid::Blocks) return shrunk_to(grid, std::llround(rule.amount));
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (rule.grid == SizeRule::Grid::Threads) {
      const double share = grid.at(axis) > 1 ? rule.amount : 1;
      const auto threads = static_cast<double>(grid.at(axis) * own_block.at(axis));
      grid.at(axis) = divide_up(std::llround(std::ceil(threads * share)), block.at(axis));
    } else if (rule.grid == SizeRule::Grid::Spare && (own_block.at(axis) > 1 || axis == 0)) {
      // Only the first axis can have so long a block.
      const std::int64_t spare = axis == 0 ? largest_block_threads : warp_threads;
      grid.at(axis) += divide_up(spare, block.at(axis)) + 1;
    }
  }
  return grid;
}

double distance_between(const Extent& a, const Extent& b) {
  const auto apart = [](std::int64_t one, std::int64_t other) {
    return std::abs(std::log2(static_cast<double>(one) / static_cast<double>(other)));
  };
  return apart(a.x, b.x) + apart(a.y, b.y) + apart(a.z, b.z) +
         apart(volume_of(a), volume_of(b)) / 8;
}

}  // namespace

Launch SizeRule::applied_to(const Launch& own) const {
  const Extent threads = block.value_or(block_extent(own));
  const Axes blocks = grid_for(*this, own, wide_axes(threads));
  const auto narrow = [](std::int64_t count) {
    return static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max()));
  };
  const std::int64_t more_threads = volume_of(threads) - threads_of(own);
  return {
      {narrow(blocks[0]), narrow(blocks[1]), narrow(blocks[2]), threads.x, threads.y, threads.z},
      narrow(std::max<std::int64_t>(own.shared_bytes + shared_bytes_per_thread * more_threads, 0))};
}

std::vector<Extent> other_blocks(const Extent& own, int most_threads) {
  using Choices = std::vector<int>;
  Choices along_x{8, 16, 32, 64, 128};
  if (dimensions_of(own) == 1) {
    along_x.clear();
    for (int threads = warp_threads; threads <= most_threads; threads += warp_threads)
      along_x.push_back(threads);
  }
  const Choices along_y = own.z > 1 ? Choices{1, 2, 3, 4, 8} : Choices{1, 2, 3, 4, 8, 16, 32};
  std::vector<Extent> blocks;
  for (const int x : own.x > 1 || dimensions_of(own) == 1 ? along_x : Choices{1}) {
    for (const int y : own.y > 1 ? along_y : Choices{1}) {
      for (const int z : own.z > 1 ? Choices{1, 2, 4, 8} : Choices{1}) {
        const Extent block{x, y, z};
        if (block != own && volume_of(block) % warp_threads == 0 &&
            volume_of(block) <= most_threads)
          blocks.push_back(block);
      }
    }
  }
  std::ranges::stable_sort(blocks, {},
                           [&](const Extent& block) { return distance_between(block, own); });
  return blocks;
}

std::string sizes_text(const LaunchConfiguration& sizes) {
  return fmt::format("<<<{}, {}>>>", extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z),
                     extent_text(sizes.block_x, sizes.block_y, sizes.block_z));
}

}  // namespace launchfit::detail::inline survey
