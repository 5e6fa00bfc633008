#include "service/src/registration.hpp"

#include <spdlog/fmt/fmt.h>

#include <tuple>

#include "config/src/text.hpp"

namespace launchfit::detail {
namespace {

auto declared(const Registration& kernel) {
  const auto& [multiple, max_block, shared_bytes, coverage, dimensions, cooperative] =
      kernel.limits;
  return std::tuple{kernel.address.pointer,
                    kernel.block_hint,
                    kernel.grid_hint,
                    kernel.max_total_threads,
                    multiple,
                    max_block,
                    shared_bytes,
                    coverage,
                    dimensions,
                    cooperative};
}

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

Registration registration_of(const KernelBatch& batch, int i) {
  Registration kernel{.key = {batch.tool, batch.offset + i},
                      .address = {batch.kernels[i], batch.runtime},
                      .limits = batch.limits,
                      .block_hint = batch.blocksize_hints[i],
                      .grid_hint = batch.gridsize_hints[i],
                      .max_total_threads = batch.max_total_threads[i]};
  if (kernel.grid_hint == IKernelSizeOptimizer::CooperativeLaunch) {
    kernel.limits.cooperative = true;
    kernel.grid_hint = 0;
  }
  return kernel;
}

}  // namespace launchfit::detail
