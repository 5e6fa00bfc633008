#include "service/src/registration.hpp"

#include <spdlog/fmt/fmt.h>

#include <bit>
#include <numeric>
#include <tuple>

#include "profiles/src/bands.hpp"
#include "service/src/launch_rules.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

auto declared(const Registration& kernel) {
  return std::tuple{kernel.address.pointer,
                    kernel.block_hint,
                    kernel.grid_hint,
                    kernel.max_total_threads,
                    kernel.is_cooperative_by_hint,
                    kernel.own_sizes,
                    members_of(kernel.limits)};
}

bool is_power_of_two(int count) { return std::has_single_bit(static_cast<unsigned>(count)); }

template <typename... Values>
void require(bool right, std::string_view tool, fmt::format_string<Values...> rule,
             Values&&... values) {
  if (right) return;
  throw ArgumentError(fmt::format("cannot register kernels of {}: {}", in_quotes(tool),
                                  fmt::format(rule, std::forward<Values>(values)...)));
}

void check_limits(const KernelLimits& limits, std::string_view tool) {
  require(limits.block_multiple >= 1, tool, "block_multiple is {}; it must be 1 or more",
          limits.block_multiple);
  require(limits.max_block == 0 || limits.max_block >= limits.block_multiple, tool,
          "max_block is {}; it must be at least block_multiple ({}), or 0 for no limit",
          limits.max_block, limits.block_multiple);
  require(limits.shared_bytes_per_thread >= 0, tool,
          "shared_bytes_per_thread is {}; it must not be negative", limits.shared_bytes_per_thread);
  require(limits.dimensions >= 1 && limits.dimensions <= 3, tool,
          "dimensions is {}; it must be 1, 2 or 3", limits.dimensions);
  require(limits.max_grid >= 0, tool, "max_grid is {}; pass 0 for no limit", limits.max_grid);
  require(limits.power_of_two_blocks != true || is_power_of_two(limits.block_multiple), tool,
          "power_of_two_blocks is set, but no power of two is a multiple of block_multiple ({})",
          limits.block_multiple);
}

/// With the extents filled in that were left at 0. A `ThreadPerItem` grid always follows the
/// problem.
LaunchConfiguration completed(LaunchConfiguration sizes, const KernelLimits& limits) {
  if (limits.coverage == Coverage::ThreadPerItem) sizes.grid_x = 0;
  if (sizes.grid_x == 0) sizes.grid_y = sizes.grid_z = 1;
  for (int* extent : {&sizes.grid_y, &sizes.grid_z, &sizes.block_y, &sizes.block_z}) {
    if (*extent == 0) *extent = 1;
  }
  return sizes;
}

void check_own_sizes(const LaunchConfiguration& given, const KernelLimits& limits,
                     std::string_view tool) {
  LaunchConfiguration sizes = completed(given, limits);
  if (sizes.grid_x == 0) sizes.grid_x = 1;
  std::optional<std::string> fault = impossible_sizes(sizes);
  if (!fault) fault = broken_limit(sizes, limits);
  require(!fault, tool, "its own sizes do not fit: {}; correct them or its KernelLimits",
          fault.value_or(""));
}

/// Of two limits where 0 means none.
int tighter(int a, int b) { return a == 0 || b == 0 ? std::max(a, b) : std::min(a, b); }

void add_limits(Registration& kernel, const ExtraLimits& extra, const std::string& name) {
  KernelLimits& limits = kernel.limits;
  const std::int64_t multiple = std::lcm<std::int64_t>(limits.block_multiple, extra.block_multiple);
  limits.max_block = tighter(limits.max_block, extra.max_block);
  limits.max_grid = tighter(limits.max_grid, extra.max_grid.value_or(0));
  limits.power_of_two_blocks = std::max(limits.power_of_two_blocks, extra.power_of_two_blocks);
  kernel.has_chosen_max_grid |= extra.max_grid.has_value();
  kernel.may_be_learned &= extra.learn;

  constexpr int largest_block = 1024;
  const int most = tighter(limits.max_block, std::max(largest_block, limits.block_multiple));
  const bool needs_power_of_two = limits.power_of_two_blocks == true;
  if (multiple > most || (needs_power_of_two && !is_power_of_two(static_cast<int>(multiple)))) {
    throw InputError(fmt::format(
        "KernelLimits: {} leaves {} no block: with its own limits, that would be a multiple of {}, "
        "at most {}{}; loosen the option",
        in_quotes(name), kernel.key.describe(), multiple, most,
        needs_power_of_two ? ", and a power of two" : ""));
  }
  limits.block_multiple = static_cast<int>(multiple);
}

void check_kernel(const KernelBatch& batch, int i) {
  const std::string_view tool = batch.tool;
  const int index = batch.offset + i;
  require(batch.kernels[i] != nullptr, tool,
          "kernel {} is a null pointer; pass a __global__ function", index);
  require(batch.blocksize_hints[i] >= 0, tool, "kernel {} has block hint {}; pass 0 for none",
          index, batch.blocksize_hints[i]);
  require(batch.gridsize_hints[i] >= IKernelSizeOptimizer::CooperativeLaunch, tool,
          "kernel {} has grid hint {}; pass 0 for none, or CooperativeLaunch", index,
          batch.gridsize_hints[i]);
  require(batch.max_total_threads[i] >= 0, tool,
          "kernel {} has max_total_threads {}; pass 0 for no limit", index,
          batch.max_total_threads[i]);
}

}  // namespace

std::string KernelKey::describe() const {
  return fmt::format("kernel {} of {}", index, in_quotes(tool));
}

KernelLimits Registration::learning_limits() const {
  KernelLimits careful = limits;
  if (is_cooperative_by_hint && !has_chosen_max_grid) careful.max_grid = careful_grid;
  careful.power_of_two_blocks = limits.power_of_two_blocks.value_or(
      limits.coverage == Coverage::ThreadPerItem && is_power_of_two(limits.block_multiple));
  return careful;
}

bool Registration::declares_the_same(const Registration& other) const {
  return declared(*this) == declared(other);
}

void check_batch(const KernelBatch& batch) {
  const std::string_view tool = batch.tool;
  require(!tool.empty(), tool, "the tool's name is null or empty; give it one");
  require(batch.number >= 0, tool, "the count is {}; it must not be negative", batch.number);
  require(batch.offset >= 0, tool, "the offset or index is {}; it must not be negative",
          batch.offset);
  require(batch.number - 1 <= max_kernel_index - batch.offset, tool,
          "{} from index {} would run past index {}, the limit; use another tool name",
          batch.number, batch.offset, max_kernel_index);
  check_limits(batch.limits, tool);
  if (batch.own_sizes != nullptr) check_own_sizes(*batch.own_sizes, batch.limits, tool);
  const auto require_array = [&](const auto* array, std::string_view name) {
    require(array != nullptr || batch.number == 0, tool,
            "{} is a null pointer; pass an array of {}", name, batch.number);
  };
  require_array(batch.kernels, "kernels");
  require_array(batch.blocksize_hints, "blocksize_hints");
  require_array(batch.gridsize_hints, "gridsize_hints");
  require_array(batch.max_total_threads, "max_total_threads");
  for (int i = 0; i < batch.number; ++i) check_kernel(batch, i);
}

std::array<std::string, 2> option_names_of(const KernelKey& key) {
  return {fmt::format("{}[*]", key.tool), fmt::format("{}[{}]", key.tool, key.index)};
}

Registration registration_of(const KernelBatch& batch, int i, const Options& options) {
  Registration kernel{.key = {batch.tool, batch.offset + i},
                      .address = {batch.kernels[i], batch.runtime, batch.has_driver_handles},
                      .limits = batch.limits,
                      .block_hint = batch.blocksize_hints[i],
                      .grid_hint = batch.gridsize_hints[i],
                      .max_total_threads = batch.max_total_threads[i]};
  if (kernel.grid_hint == IKernelSizeOptimizer::CooperativeLaunch) {
    kernel.limits.cooperative = true;
    kernel.is_cooperative_by_hint = true;
    kernel.grid_hint = 0;
  }
  kernel.declared_limits = kernel.limits;
  if (batch.own_sizes != nullptr) kernel.own_sizes = completed(*batch.own_sizes, batch.limits);
  if (options.kernel_limits.empty()) return kernel;
  for (const std::string& name : option_names_of(kernel.key)) {
    const auto extra = options.kernel_limits.find(name);
    if (extra != options.kernel_limits.end()) add_limits(kernel, extra->second, name);
  }
  return kernel;
}

}  // namespace launchfit::detail::inline service
