// Every answer is legal: checked against rules that share no code with the service's.

#include "service/device/described_platform.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

struct Question {
  const detail::DeviceDescription& device;
  const DescribedKernel& kernel;
  const KernelLimits& limits;
  ProblemSize size;
  int dynamic_memory;
};

/// The first rule that the launch breaks; empty if there is none.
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
  if (limits.max_block != 0 && threads > limits.max_block) return "max_block";
  if (threads % limits.block_multiple != 0) return "block_multiple";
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
  return {.block_multiple = dice.pick<int>({32, 32, 1, 48, 64}),
          .max_block = dice.pick<int>({0, 0, 64, 500}),
          .shared_bytes_per_thread = dice.pick<int>({0, 0, 3, 8, 400}),
          .coverage = dice.one_in(2) ? Coverage::GridStride : Coverage::ThreadPerItem,
          .dimensions = dice.pick<int>({1, 1, 2, 3}),
          .cooperative = dice.one_in(3)};
}

detail::Band random_band(Dice& dice) {
  const auto rarely = [&](int value) { return dice.one_in(6) ? value : 1; };
  return {.sizes = {dice.pick<int>({1, 4, 32, 132, 264, 1056, 5000, INT_MAX}), rarely(2), rarely(3),
                    dice.pick<int>({1, 32, 48, 64, 96, 256, 512, 1024}), rarely(4), rarely(2)},
          .origin = static_cast<Origin>(dice.between(0, 5))};
}

ProblemSize random_size(Dice& dice, int dimensions) {
  const auto along = [&](int axis) {
    return axis < dimensions
               ? std::int64_t{dice.between(0, 99)} << dice.pick<int>({0, 0, 7, 16, 33})
               : 1;
  };
  return {along(0), along(1), along(2)};
}

class Legality : public WithService {
 protected:
  Legality() {
    devices.push_back(slice("Small", 16));
    options.device_aliases = {{"Small", h100_name}};
  }

  /// Asks each device about the kernel, with amounts of memory close enough to share answers.
  void ask_about(const DescribedKernel& kernel, const KernelLimits& limits, Dice& dice) {
    const KernelHandle handle = add(kernel, limits);
    const int base_memory = dice.pick<int>({0, 0, 6'200, 49'100, 115'600, 228'300});
    for (int i = 0; i < 16; ++i) {
      chosen_device = i % 2;
      const Question question{devices[static_cast<std::size_t>(chosen_device)], kernel, limits,
                              random_size(dice, limits.dimensions),
                              base_memory + dice.pick<int>({0, dice.between(0, 200)})};
      try {
        const Launch launch = handle.lookup(question.size, question.dynamic_memory);
        ASSERT_EQ(broken_rule(question, launch), "") << launch;
        ++answers[launch.origin];
      } catch (const LaunchLimitError& error) {
        ASSERT_THAT(error.what(), says("kernel 0 of \"Tool\""));
      }
    }
  }

  std::map<Origin, int> answers;
};

TEST_F(Legality, HoldsForAnyKernelLimitsBandAndDevice) {
  for (unsigned seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed};
    detail::Entry bands = entry({{random_band(dice), random_band(dice), random_band(dice)}});
    bands.device.sm_count = dice.pick<int>({0, 132});
    options.kernel_size_input.clear();
    input({bands});
    restart();
    ask_about(random_kernel(dice), random_limits(dice), dice);
  }
  EXPECT_EQ(answers.size(), 6U) << "some origin was never served";
  EXPECT_GT(answers[Origin::Borrowed], 200);
}

TEST_F(Legality, HoldsWhateverTheFileHolds) {
  detail::Entry bands = entry({{band(0, 49, 132, 256), band(50, 100, 64, 128)}});
  bands.device.sm_count = 132;
  const std::string text = detail::format_profile({bands});
  options.kernel_size_input = {folder / "damaged.json"};
  for (unsigned seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed};
    folder.write("damaged.json", damaged(text, dice));
    restart();
    ask_about(bounded, {.cooperative = true}, dice);
  }
  EXPECT_GT(answers[Origin::File], 200);
  EXPECT_GT(answers[Origin::Occupancy], 200);
}

}  // namespace
}  // namespace launchfit::test
