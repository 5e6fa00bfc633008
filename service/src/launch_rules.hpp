#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <launchfit/launch_configuration.hpp>
#include "service/device/platform.hpp"
#include "service/src/registration.hpp"

namespace launchfit::detail::inline service {

/// Legal sizes, before a problem size is known.
struct Fit {
  Launch launch{};  ///< `shared_bytes` holds the per-thread part alone.
  int resident_blocks = 0;
};

/// Which launches are legal for one kernel on one device with one amount of dynamic memory.
class LaunchRules {
 public:
  LaunchRules(const DeviceDescription& device, const Registration& kernel, ILoadedKernel& loaded,
              int dynamic_memory)
      : device_(device),
        kernel_(kernel),
        limits_(kernel.limits),
        loaded_(loaded),
        resources_(loaded.resources()),
        dynamic_memory_(dynamic_memory) {}

  /// The same, with the kernel's `learning_limits` or its `declared_limits`.
  [[nodiscard]] LaunchRules for_learning() const { return within(kernel_.learning_limits()); }
  [[nodiscard]] LaunchRules as_declared() const { return within(kernel_.declared_limits); }

  [[nodiscard]] const KernelLimits& limits() const { return limits_; }

  /// The occupancy API's choice among the blocks that the kernel allows: most resident threads,
  /// and the largest block on a tie. The grid is one wave, cut to `max_grid` and to what
  /// `max_total_threads` needs. Throws LaunchLimitError if no block fits.
  [[nodiscard]] Fit occupancy() const;

  /// The sizes that the program gave, for a kernel that has them. Where it gave no grid, that is
  /// one wave, or with `is_sized` the largest that is legal, for a look-up to cut. They may have a
  /// fault.
  [[nodiscard]] std::optional<LaunchConfiguration> own_sizes(bool is_sized) const;

  /// One block of `threads` that is a warp wide, for coalescing, and otherwise as square as it can
  /// be.
  [[nodiscard]] LaunchConfiguration shaped(int threads) const;

  /// Why `sizes` must not be launched, if that is so.
  [[nodiscard]] std::optional<std::string> fault(const LaunchConfiguration& sizes) const;

  /// `sizes` must have no fault.
  [[nodiscard]] Fit fit(const LaunchConfiguration& sizes, Origin origin) const;

  /// Sizes from a device with `their_sm_count` SMs (0 if unknown), with the same number of blocks
  /// per SM here. The result may still have a fault.
  [[nodiscard]] LaunchConfiguration scaled(LaunchConfiguration sizes, int their_sm_count) const;

  /// Sizes for 2^`doublings` times the items. The grid follows them towards one wave, and stops
  /// there. If `sizes` have no fault, neither has the result.
  [[nodiscard]] LaunchConfiguration resized(LaunchConfiguration sizes, int doublings) const;

 private:
  [[nodiscard]] LaunchRules within(const KernelLimits& limits) const;
  [[nodiscard]] std::optional<std::string> kernel_fault() const;
  [[nodiscard]] std::optional<std::string> block_fault(const LaunchConfiguration& sizes) const;
  [[nodiscard]] std::optional<std::string> grid_fault(const LaunchConfiguration& sizes) const;
  [[nodiscard]] int max_threads() const;
  [[nodiscard]] std::int64_t dynamic_shared_bytes(int threads) const;
  [[nodiscard]] bool shared_memory_fits(int threads) const;
  [[nodiscard]] int resident_blocks(int threads) const;
  [[nodiscard]] int cut_to_need(std::int64_t clusters, int threads) const;

  const DeviceDescription& device_;
  const Registration& kernel_;
  KernelLimits limits_;
  ILoadedKernel& loaded_;
  const KernelResources& resources_;
  int dynamic_memory_;
};

/// Which of `limits` the sizes break, if any. They must not be `impossible_sizes`.
std::optional<std::string> broken_limit(const LaunchConfiguration& sizes,
                                        const KernelLimits& limits);

/// `blocks`, or as many of them as the limits allow in a grid.
constexpr std::int64_t within_max_grid(std::int64_t blocks, const KernelLimits& limits) {
  return limits.max_grid == 0 ? blocks : std::min<std::int64_t>(blocks, limits.max_grid);
}

constexpr std::int64_t blocks_of(const LaunchConfiguration& sizes) {
  return std::int64_t{sizes.grid_x} * sizes.grid_y * sizes.grid_z;
}

constexpr int threads_of(const LaunchConfiguration& sizes) {
  return sizes.block_x * sizes.block_y * sizes.block_z;
}

constexpr bool same_block(const LaunchConfiguration& a, const LaunchConfiguration& b) {
  return a.block_x == b.block_x && a.block_y == b.block_y && a.block_z == b.block_z;
}

/// For a `count` of 0 or more. Does not overflow.
constexpr std::int64_t divide_up(std::int64_t count, std::int64_t step) {
  return count / step + (count % step == 0 ? 0 : 1);
}

}  // namespace launchfit::detail::inline service
