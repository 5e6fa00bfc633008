#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include <launchfit/variant.hpp>

namespace launchfit::detail::inline survey {

/// Other sizes for a kernel, given so that they apply to each of its launches.
struct SizeRule {
  enum class Grid {
    Threads,  ///< `amount` times the launch's own threads, on each axis that has several blocks.
    Same,
    Spare,   ///< Its own, and more spare threads than any other block could add.
    Few,     ///< So few blocks that the GPU is mostly empty.
    Blocks,  ///< `amount` blocks, or at most that many if the grid has several axes.
  };

  std::optional<Extent> block{};  ///< Nothing for the launch's own.
  Grid grid = Grid::Threads;
  double amount = 1;
  int shared_bytes_per_thread = 0;  ///< How much of the launch's dynamic memory follows the block.

  bool operator==(const SizeRule&) const = default;

  [[nodiscard]] Launch applied_to(const Launch& own) const;
};

constexpr Extent block_extent(const LaunchConfiguration& sizes) {
  return {sizes.block_x, sizes.block_y, sizes.block_z};
}
constexpr Extent grid_extent(const LaunchConfiguration& sizes) {
  return {sizes.grid_x, sizes.grid_y, sizes.grid_z};
}
constexpr std::int64_t volume_of(const Extent& extent) {
  return std::int64_t{extent.x} * extent.y * extent.z;
}
constexpr std::array<int, 3> axes_of(const Extent& extent) {
  return {extent.x, extent.y, extent.z};
}

constexpr bool has_power_of_two(const Extent& block) {
  return std::has_single_bit(static_cast<std::uint64_t>(volume_of(block)));
}

/// The last axis that is over 1, counted from 1.
constexpr int dimensions_of(const Extent& extent) {
  if (extent.z > 1) return 3;
  return extent.y > 1 ? 2 : 1;
}

/// Blocks that are worth trying in place of `own`, on the same axes, the most similar first. All
/// have whole warps.
std::vector<Extent> other_blocks(const Extent& own, int most_threads);

/// As `<<<1024, 32x8>>>`.
std::string sizes_text(const LaunchConfiguration& sizes);

}  // namespace launchfit::detail::inline survey
