#include "service/src/resolved_launch.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <limits>

#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {

namespace {

/// The sizes that an answer is for: from the first, up to but not including the second.
std::pair<std::uint64_t, std::uint64_t> size_range(const ResolvedLaunch::Scope& scope) {
  constexpr std::uint64_t none = unspecified_size;
  if (!scope.goes_by_size) return {0, none + 1};
  if (scope.cell.size_class == any_size) return {none, none + 1};
  const std::uint64_t least = std::uint64_t{1} << static_cast<unsigned>(scope.cell.size_class);
  return {least == 1 ? 0 : least, std::min(2 * least, none)};
}

}  // namespace

ResolvedLaunch::ResolvedLaunch(const Plan& plan, const Scope& scope, const Fit& preferred,
                               const Defaults& defaults)
    : fast_path_{.launch = preferred.launch,
                 .slots = &plan.gpu->meter->slots(),
                 .first_slot_value = scope.cell.usage_start + 1U,
                 .slot_value_count = scope.cell.usage_end + 1U - scope.cell.usage_start},
      preferred_resident_blocks_(preferred.resident_blocks),
      defaults_(defaults),
      plan_(plan),
      scope_(scope) {
  const KernelLimits& limits = kernel().limits;
  const auto block = static_cast<std::uint64_t>(preferred.launch.block_x);
  if (limits.dimensions != 1 || plan.resources.cluster_blocks() != 1 || block == 1) return;

  const bool strides = limits.coverage == Coverage::GridStride;
  const std::int64_t most_blocks = within_max_grid(
      limits.cooperative ? preferred.resident_blocks : device().max_grid[0], limits);
  fast_path_.covered_items =
      block * static_cast<std::uint64_t>(strides ? preferred.launch.grid_x : most_blocks);
  auto [first, end] = size_range(scope);
  if (!strides) end = std::min(end, fast_path_.covered_items);
  fast_path_.first_size = first;
  fast_path_.size_count = end - std::min(first, end);
  // Exact for any dividend below 2^64 / block, and those here are below 2^41.
  fast_path_.block_reciprocal = std::numeric_limits<std::uint64_t>::max() / block + 1;
}

Launch ResolvedLaunch::any_launch(const ProblemSize& size, int dynamic_memory) const {
  const int dimensions = kernel().limits.dimensions;
  const bool has_extra_axes = (dimensions < 2 && size.y > 1) || (dimensions < 3 && size.z > 1);
  if (has_extra_axes || std::min({size.x, size.y, size.z}) < 0) {
    throw ArgumentError(
        fmt::format("{}: the problem size {}x{}x{} must not be negative, and must "
                    "be {}-D like the kernel",
                    kernel().key.describe(), size.x, size.y, size.z, dimensions));
  }
  Launch launch =
      kernel().limits.coverage == Coverage::GridStride ? striding(size) : covering(size);
  launch.shared_bytes += dynamic_memory;
  return launch;
}

ResolvedLaunch::Extents ResolvedLaunch::clusters_needed(const Launch& launch,
                                                        const ProblemSize& size) const {
  const auto along = [](std::int64_t items, int block, int blocks) {
    return std::max<std::int64_t>(1, divide_up(items, std::int64_t{block} * blocks));
  };
  return {along(size.x, launch.block_x, cluster()[0]), along(size.y, launch.block_y, cluster()[1]),
          along(size.z, launch.block_z, cluster()[2])};
}

Launch ResolvedLaunch::with_clusters(Launch launch, const Extents& clusters) const {
  launch.grid_x = static_cast<int>(clusters[0]) * cluster()[0];
  launch.grid_y = static_cast<int>(clusters[1]) * cluster()[1];
  launch.grid_z = static_cast<int>(clusters[2]) * cluster()[2];
  return launch;
}

Launch ResolvedLaunch::striding(const ProblemSize& size) const {
  const Launch& launch = fast_path_.launch;
  if (size.x == unspecified_size) return launch;
  Extents clusters = clusters_needed(launch, size);
  const Extents given{launch.grid_x / cluster()[0], launch.grid_y / cluster()[1],
                      launch.grid_z / cluster()[2]};
  // Occupancy and learning give a count of blocks, which is dealt out over the axes. People and
  // tuners give a shape.
  const bool is_shape = launch.origin == Origin::File || launch.origin == Origin::Tuned ||
                        launch.origin == Origin::Pinned ||
                        (launch.origin == Origin::Program && kernel().has_own_grid());
  const bool deal_out = !is_shape && given[1] * given[2] == 1;
  std::int64_t left = given[0];
  for (std::size_t axis = 0; axis < clusters.size(); ++axis) {
    const std::int64_t room = device().max_grid[axis] / cluster()[axis];
    clusters[axis] = std::min({clusters[axis], room, deal_out ? left : given[axis]});
    left /= clusters[axis];
  }
  return with_clusters(launch, clusters);
}

Launch ResolvedLaunch::covering(const ProblemSize& size) const {
  if (size.x == unspecified_size) {
    throw ArgumentError(kernel().key.describe() +
                        " runs a thread per item; give its handle's lookup() the problem size");
  }
  const Fit preferred{fast_path_.launch, preferred_resident_blocks_};
  if (const auto launch = try_covering(preferred, size)) return *launch;
  if (const auto launch = try_covering(defaults_.occupancy, size)) return *launch;

  // A long, thin problem may fit the grid's limits only with a block of another shape.
  const int dimensions = kernel().limits.dimensions;
  const int threads = threads_of(defaults_.occupancy.launch);
  Fit reshaped = defaults_.occupancy;
  for (int x = threads; x > 0 && dimensions > 1; --x) {
    const int deepest = dimensions == 3 && threads % x == 0 ? device().max_block[2] : 1;
    for (int z = 1; z <= deepest; ++z) {
      if (threads % (x * z) != 0) continue;
      reshaped.launch.block_x = x;
      reshaped.launch.block_y = threads / (x * z);
      reshaped.launch.block_z = z;
      if (const auto launch = try_covering(reshaped, size)) return *launch;
    }
  }
  const KernelLimits& limits = kernel().limits;
  const int resident = defaults_.occupancy.resident_blocks;
  std::string limit = fmt::format("the device's grid of {}", fmt::join(device().max_grid, "x"));
  if (limits.max_grid != 0) limit = fmt::format("its max_grid of {}", limits.max_grid);
  if (limits.cooperative && within_max_grid(resident, limits) == resident) {
    limit = fmt::format("the {} that can be resident at once", resident);
  }
  throw LaunchLimitError(fmt::format(
      "{} cannot be launched on {}: {}x{}x{} items need more blocks of {} threads than {}; split "
      "the problem or make the kernel grid-stride",
      kernel().key.describe(), in_quotes(device().name), size.x, size.y, size.z, threads, limit));
}

std::optional<Launch> ResolvedLaunch::try_covering(const Fit& fit, const ProblemSize& size) const {
  const Extents clusters = clusters_needed(fit.launch, size);
  for (std::size_t axis = 0; axis < clusters.size(); ++axis) {
    if (clusters[axis] > device().max_grid[axis] / cluster()[axis]) return std::nullopt;
  }
  const Launch launch = with_clusters(fit.launch, clusters);
  const std::int64_t blocks = blocks_of(launch);
  if (blocks > within_max_grid(blocks, kernel().limits)) return std::nullopt;
  if (kernel().limits.cooperative && blocks > fit.resident_blocks) return std::nullopt;
  return launch;
}

}  // namespace launchfit::detail::inline service
