#include "service/src/launch_rules.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "profiles/src/bands.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

int dimensions_of(int y, int z) {
  if (z > 1) return 3;
  return y > 1 ? 2 : 1;
}

bool has_allowed_count(int threads, const KernelLimits& limits) {
  return limits.power_of_two_blocks != true || std::has_single_bit(static_cast<unsigned>(threads));
}

}  // namespace

std::optional<std::string> broken_limit(const LaunchConfiguration& sizes,
                                        const KernelLimits& limits) {
  const int threads = threads_of(sizes);
  if (limits.max_block != 0 && threads > limits.max_block) {
    return fmt::format("a block of {} threads is over the kernel's limit of {}, set by max_block",
                       threads, limits.max_block);
  }
  if (threads % limits.block_multiple != 0) {
    return fmt::format("a block of {} threads is not a multiple of {}, which the kernel needs",
                       threads, limits.block_multiple);
  }
  if (!has_allowed_count(threads, limits)) {
    return fmt::format("a block of {} threads is not a power of two, as power_of_two_blocks asks",
                       threads);
  }
  const int used =
      dimensions_of(std::max(sizes.grid_y, sizes.block_y), std::max(sizes.grid_z, sizes.block_z));
  if (used > limits.dimensions) {
    return fmt::format("{} is {}-D, but the kernel is registered as {}-D and would repeat its work",
                       describe(sizes), used, limits.dimensions);
  }
  const std::int64_t blocks = blocks_of(sizes);
  if (blocks > within_max_grid(blocks, limits)) {
    return fmt::format("a grid of {} blocks is over the kernel's max_grid of {}", blocks,
                       limits.max_grid);
  }
  return std::nullopt;
}

LaunchRules LaunchRules::within(const KernelLimits& limits) const {
  LaunchRules other = *this;
  other.limits_ = limits;
  return other;
}

Fit LaunchRules::occupancy() const {
  const int step = limits_.block_multiple;
  const std::int64_t full = std::int64_t{device_.max_threads_per_sm} * device_.sm_count;
  std::optional<std::string> why = kernel_fault();
  int threads = 0;
  std::int64_t most = 0;
  for (int block = max_threads() / step * step; !why && block > 0 && most < full; block -= step) {
    if (!has_allowed_count(block, limits_)) continue;
    const std::int64_t resident_threads = within_max_grid(resident_blocks(block), limits_) * block;
    if (resident_threads > most) std::tie(most, threads) = std::pair{resident_threads, block};
  }

  // Where nothing fits, the smallest block shows which limit is in the way.
  LaunchConfiguration sizes = shaped(std::max(threads, step));
  if (!why) why = block_fault(sizes);
  if (!why) {
    const int clusters =
        std::max(1, cut_to_need(most / threads / resources_.cluster_blocks(), threads));
    std::tie(sizes.grid_x, sizes.grid_y, sizes.grid_z) =
        std::tuple{clusters * resources_.cluster[0], resources_.cluster[1], resources_.cluster[2]};
    why = fault(sizes);
  }
  if (!why) return fit(sizes, Origin::Occupancy);
  throw LaunchLimitError(fmt::format("{} cannot be launched on {}: {}", kernel_.key.describe(),
                                     in_quotes(device_.name), *why));
}

std::optional<LaunchConfiguration> LaunchRules::own_sizes(bool is_sized) const {
  std::optional<LaunchConfiguration> sizes = kernel_.own_sizes;
  if (!sizes || sizes->grid_x != 0) return sizes;
  const bool has_no_bound =
      is_sized && !limits_.cooperative && limits_.coverage == Coverage::GridStride;
  const std::int64_t blocks = within_max_grid(
      has_no_bound ? device_.max_grid[0] : resident_blocks(threads_of(*sizes)), limits_);
  const int clusters = std::max(1, static_cast<int>(blocks) / resources_.cluster_blocks());
  std::tie(sizes->grid_x, sizes->grid_y, sizes->grid_z) =
      std::tuple{clusters * resources_.cluster[0], resources_.cluster[1], resources_.cluster[2]};
  return sizes;
}

LaunchConfiguration LaunchRules::shaped(int threads) const {
  const int x = limits_.dimensions == 1 ? threads : std::gcd(threads, device_.warp_size);
  const int rest = threads / x;
  int z = 1;
  for (int depth = 2; limits_.dimensions == 3 && depth * depth <= rest; ++depth) {
    if (rest % depth == 0) z = depth;
  }
  return {1, 1, 1, x, rest / z, z};
}

std::optional<std::string> LaunchRules::fault(const LaunchConfiguration& sizes) const {
  if (auto why = kernel_fault()) return why;
  if (auto why = impossible_sizes(sizes)) return why;
  if (auto why = block_fault(sizes)) return why;
  return grid_fault(sizes);
}

Fit LaunchRules::fit(const LaunchConfiguration& sizes, Origin origin) const {
  const int threads = threads_of(sizes);
  return {{sizes, limits_.shared_bytes_per_thread * threads, origin}, resident_blocks(threads)};
}

LaunchConfiguration LaunchRules::scaled(LaunchConfiguration sizes, int their_sm_count) const {
  if (their_sm_count == 0) return sizes;
  const int cluster = resources_.cluster[0];
  const std::int64_t blocks =
      within_max_grid(std::int64_t{sizes.grid_x} * device_.sm_count / their_sm_count, limits_);
  const std::int64_t clusters =
      std::max<std::int64_t>(1, std::min<std::int64_t>(blocks, device_.max_grid[0]) / cluster);
  sizes.grid_x = cut_to_need(clusters, threads_of(sizes)) * cluster;
  return sizes;
}

LaunchConfiguration LaunchRules::resized(LaunchConfiguration sizes, int doublings) const {
  if (doublings == 0) return sizes;
  const int cluster = resources_.cluster[0];
  const std::int64_t wave = within_max_grid(resident_blocks(threads_of(sizes)), limits_) /
                            (std::int64_t{sizes.grid_y} * sizes.grid_z);
  const auto own = static_cast<double>(sizes.grid_x);
  const double in_proportion = std::ldexp(own, doublings);
  const double blocks = std::clamp(static_cast<double>(wave), std::min(own, in_proportion),
                                   std::max(own, in_proportion));
  sizes.grid_x = std::max(cluster, static_cast<int>(blocks) / cluster * cluster);
  return sizes;
}

std::optional<std::string> LaunchRules::kernel_fault() const {
  if (limits_.cooperative && !kernel_.is_cooperative_by_hint && device_.cooperative_launch == 0) {
    return "the device has no cooperative launches; check can_use_cooperative_groups() first";
  }
  if (resources_.cluster_set_at_launch) {
    return "its cluster size is chosen at launch, which is unsupported; fix it in __cluster_dims__";
  }
  const auto [x, y, z] = resources_.cluster;
  if (dimensions_of(y, z) > limits_.dimensions) {
    return fmt::format(
        "its clusters are {}x{}x{} blocks, but it is registered as {}-D; register "
        "it with add_kernel and more dimensions",
        x, y, z, limits_.dimensions);
  }
  return std::nullopt;
}

std::optional<std::string> LaunchRules::block_fault(const LaunchConfiguration& sizes) const {
  const int threads = threads_of(sizes);
  if (threads > max_threads() && max_threads() != limits_.max_block) {
    return fmt::format(
        "a block of {} threads is over the kernel's limit of {}, set by its registers or "
        "__launch_bounds__",
        threads, max_threads());
  }
  if (auto why = broken_limit(sizes, limits_)) return why;
  const auto [x, y, z] = device_.max_block;
  if (sizes.block_x > x || sizes.block_y > y || sizes.block_z > z) {
    return fmt::format("the block is over the device's limit of {}x{}x{}", x, y, z);
  }
  if (!shared_memory_fits(threads)) {
    return fmt::format(
        "a block of {} threads needs {} dynamic and {} static bytes of shared "
        "memory, over the device's limit of {} in all",
        threads, dynamic_shared_bytes(threads), resources_.static_shared_bytes,
        device_.shared_bytes_per_block_opt_in);
  }
  if (resident_blocks(threads) > 0) return std::nullopt;
  if (resources_.cluster_blocks() > 1) {
    return fmt::format(
        "no cluster of {} blocks of {} threads fits (clusters of over 8 blocks need "
        "cudaFuncAttributeNonPortableClusterSizeAllowed)",
        resources_.cluster_blocks(), threads);
  }
  return fmt::format("no block of {} threads with {} registers each fits on an SM", threads,
                     resources_.registers);
}

std::optional<std::string> LaunchRules::grid_fault(const LaunchConfiguration& sizes) const {
  const auto [x, y, z] = device_.max_grid;
  if (sizes.grid_x > x || sizes.grid_y > y || sizes.grid_z > z) {
    return fmt::format("the grid is over the device's limit of {}x{}x{}", x, y, z);
  }
  const auto [width, height, depth] = resources_.cluster;
  if (sizes.grid_x % width != 0 || sizes.grid_y % height != 0 || sizes.grid_z % depth != 0) {
    return fmt::format("grid {}x{}x{} is not a multiple of the kernel's {}x{}x{} clusters",
                       sizes.grid_x, sizes.grid_y, sizes.grid_z, width, height, depth);
  }
  const std::int64_t blocks = blocks_of(sizes);
  if (limits_.cooperative && blocks > resident_blocks(threads_of(sizes))) {
    return fmt::format(
        "a cooperative grid of {} blocks of {} threads is over the {} that can be "
        "resident at once",
        blocks, threads_of(sizes), resident_blocks(threads_of(sizes)));
  }
  return std::nullopt;
}

int LaunchRules::max_threads() const {
  const int hardware = std::min(device_.max_threads_per_block, resources_.max_threads);
  return limits_.max_block == 0 ? hardware : std::min(hardware, limits_.max_block);
}

std::int64_t LaunchRules::dynamic_shared_bytes(int threads) const {
  return dynamic_memory_ + std::int64_t{limits_.shared_bytes_per_thread} * threads;
}

bool LaunchRules::shared_memory_fits(int threads) const {
  return resources_.static_shared_bytes + dynamic_shared_bytes(threads) <=
         device_.shared_bytes_per_block_opt_in;
}

int LaunchRules::resident_blocks(int threads) const {
  if (!shared_memory_fits(threads)) return 0;
  return loaded_.resident_blocks(threads, static_cast<int>(dynamic_shared_bytes(threads)));
}

int LaunchRules::cut_to_need(std::int64_t clusters, int threads) const {
  if (kernel_.max_total_threads == 0) return static_cast<int>(clusters);
  const std::int64_t needed =
      divide_up(kernel_.max_total_threads, std::int64_t{threads} * resources_.cluster_blocks());
  return static_cast<int>(std::min(clusters, needed));
}

}  // namespace launchfit::detail::inline service
