#pragma once

#include <array>
#include <optional>
#include <string>
#include <tuple>

#include <launchfit/kernel_limits.hpp>
#include <launchfit/optimizer.hpp>
#include <launchfit/options.hpp>
#include "service/device/platform.hpp"
#include "service/src/kernel_key.hpp"

namespace launchfit::detail::inline service {

/// ATLAS's kernels keep scratch memory for this many blocks.
inline constexpr int careful_grid = 1024;

/// What the client and the `KernelLimits` option said about one kernel.
struct Registration {
  KernelKey key{};
  KernelAddress address{};
  KernelLimits limits{};
  int block_hint = 0;         ///< 0 for none. Hints are saved with the profile, for tuners to try.
  int grid_hint = 0;          ///< 0 for none.
  int max_total_threads = 0;  ///< 0 for no limit.

  /// Registered as `CooperativeLaunch`. ATLAS registers its fallback for GPUs without cooperative
  /// launches in this way too, so such a kernel gets a resident grid on any GPU.
  bool is_cooperative_by_hint = false;
  bool has_chosen_max_grid = false;  ///< The option gives one, which may be 0.
  bool may_be_learned = true;
  KernelLimits declared_limits{};  ///< Without those of the option.
  /// What the program launches today. Only `grid_x` may be 0, for as many blocks as are needed.
  std::optional<LaunchConfiguration> own_sizes{};

  /// `limits`, with careful values for those that nobody has chosen. Learning keeps to these.
  [[nodiscard]] KernelLimits learning_limits() const;

  [[nodiscard]] bool has_own_grid() const { return own_sizes && own_sizes->grid_x != 0; }

  [[nodiscard]] bool declares_the_same(const Registration& other) const;
};

/// For comparisons. It stops compiling when `KernelLimits` gains a member.
inline auto members_of(const KernelLimits& limits) {
  const auto& [multiple, max_block, shared_bytes, coverage, dimensions, cooperative, max_grid,
               power_of_two] = limits;
  return std::tie(multiple, max_block, shared_bytes, coverage, dimensions, cooperative, max_grid,
                  power_of_two);
}

/// Throws ArgumentError if anything in the batch is null, negative or past a limit.
void check_batch(const KernelBatch& batch);

/// The names under which the `KernelLimits` option may list a kernel, the narrower last.
std::array<std::string, 2> option_names_of(const KernelKey& key);

/// Kernel `i` of a checked batch. Its key borrows the batch's name. Throws InputError if the
/// `KernelLimits` option leaves it no block.
Registration registration_of(const KernelBatch& batch, int i, const Options& options);

}  // namespace launchfit::detail::inline service
