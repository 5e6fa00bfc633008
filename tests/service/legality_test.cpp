// Every answer is legal, whatever the profiles hold.

#include "tests/support/legality.hpp"

namespace launchfit::test {
namespace {

detail::Band random_band(Dice& dice) {
  const auto rarely = [&](int value) { return dice.one_in(6) ? value : 1; };
  return {.sizes = {dice.pick<int>({1, 4, 32, 132, 264, 1056, 5000, INT_MAX}), rarely(2), rarely(3),
                    dice.pick<int>({1, 32, 48, 64, 96, 256, 512, 1024}), rarely(4), rarely(2)},
          .origin = static_cast<Origin>(dice.between(0, 5))};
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
    bands.kernels[0].bands.back().size_class =
        dice.pick<detail::SizeClass>({detail::any_size, 5, 20});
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
