#include "tests/support/legality.hpp"

#include "service/device/described_platform.hpp"

namespace launchfit::test {
namespace {

std::string broken_limit(const KernelLimits& limits, int threads, std::int64_t blocks) {
  if (limits.max_block != 0 && threads > limits.max_block) return "max_block";
  if (threads % limits.block_multiple != 0) return "block_multiple";
  if (limits.power_of_two_blocks == true && (threads & (threads - 1)) != 0) return "power of two";
  return limits.max_grid != 0 && blocks > limits.max_grid ? "max_grid" : "";
}

}  // namespace

std::string broken_rule(const Question& question, const Launch& launch) {
  const auto& [device, kernel, limits, size, dynamic_memory] = question;
  const std::array<std::int64_t, 3> grid{launch.grid_x, launch.grid_y, launch.grid_z};
  const std::array<std::int64_t, 3> block{launch.block_x, launch.block_y, launch.block_z};
  const std::array items{size.x, size.y, size.z};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid[axis] < 1 || grid[axis] > device.max_grid[axis]) return "grid";
    if (block[axis] < 1 || block[axis] > device.max_block[axis]) return "block";
    if (grid[axis] % kernel.cluster[axis] != 0) return "whole clusters";
    const std::int64_t span = grid[axis] * block[axis];
    if (std::cmp_greater_equal(axis, limits.dimensions) && span > 1) return "dimensions";
    if (limits.coverage == Coverage::ThreadPerItem && span < items[axis]) return "coverage";
  }
  const auto threads = static_cast<int>(block[0] * block[1] * block[2]);
  if (threads > kernel.max_threads) return "launch bounds";
  std::string limit = broken_limit(limits, threads, grid[0] * grid[1] * grid[2]);
  if (!limit.empty()) return limit;
  if (launch.shared_bytes != dynamic_memory + threads * limits.shared_bytes_per_thread) {
    return "shared bytes";
  }
  const int resident =
      detail::DescribedKernel{device, kernel}.resident_blocks(threads, launch.shared_bytes);
  if (resident == 0) return "fits on an SM";
  return limits.cooperative && grid[0] * grid[1] * grid[2] > resident ? "resident at once" : "";
}

DescribedKernel random_kernel(Dice& dice) {
  return {.registers = dice.between(8, 255),
          .static_shared_bytes = dice.pick<int>({0, 0, 4, 4100, 48'000}),
          .max_threads = dice.pick<int>({1024, 1024, 768, 256, 100}),
          .cluster = dice.pick<std::array<int, 3>>({{1, 1, 1}, {1, 1, 1}, {4, 1, 1}, {2, 2, 1}})};
}

KernelLimits random_limits(Dice& dice) {
  const int multiple = dice.pick<int>({32, 32, 1, 48, 64});
  return {.block_multiple = multiple,
          .max_block = dice.pick<int>({0, 0, 64, 500}),
          .shared_bytes_per_thread = dice.pick<int>({0, 0, 3, 8, 400}),
          .coverage = dice.one_in(2) ? Coverage::GridStride : Coverage::ThreadPerItem,
          .dimensions = dice.pick<int>({1, 1, 2, 3}),
          .cooperative = dice.one_in(3),
          .max_grid = dice.pick<int>({0, 0, 0, 0, 3, 1000}),
          .power_of_two_blocks = dice.pick<std::optional<bool>>({{}, {}, false, multiple != 48})};
}

ProblemSize random_size(Dice& dice, int dimensions) {
  const auto along = [&](int axis) {
    return axis < dimensions
               ? std::int64_t{dice.between(0, 99)} << dice.pick<int>({0, 0, 7, 16, 33})
               : 1;
  };
  return {along(0), along(1), along(2)};
}

}  // namespace launchfit::test
