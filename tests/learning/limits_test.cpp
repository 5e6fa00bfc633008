// The sizes that a kernel is kept from: by its limits, by the option, and by learning's defaults.

#include "tests/learning/simulated_gpu.hpp"

namespace launchfit::test {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::Field;
using ::testing::Gt;
using ::testing::Le;

class Limits : public WithLearning {
 protected:
  void start_as_atlas_cooperative() {
    start();
    service->register_kernel("Atlas", &kernel, 0, Service::CooperativeLaunch, 0);
    handle = service->find_kernel("Atlas");
  }

  static constexpr KernelLimits per_item{.coverage = Coverage::ThreadPerItem};
  static constexpr std::int64_t items = 1 << 20;

  static SimulatedGpu::Cost best_at_640(const LaunchConfiguration& sizes) {
    return {10 + 5 * std::abs(std::log2(sizes.block_x / 640.0))};
  }
};

auto has_power_of_two_block() {
  return Field(&Launch::block_x, ::testing::AnyOf(32, 64, 128, 256, 512, 1024));
}

TEST_F(Limits, AThreadPerItemKernelIsLearnedWithPowersOfTwoUnlessToldOtherwise) {
  kernel.registers = 40;  // Its occupancy size has 768 threads.
  options.output_sizes = false;
  start(per_item);
  EXPECT_THAT(learn(best_at_640, items), Each(has_power_of_two_block()));
  EXPECT_EQ(handle.lookup(items).block_x, 512);

  start({.coverage = Coverage::ThreadPerItem, .power_of_two_blocks = false});
  EXPECT_EQ(learn(best_at_640, items).back().block_x, 640);
  options.kernel_limits["Tool[0]"].power_of_two_blocks = false;
  start(per_item);
  EXPECT_EQ(learn(best_at_640, items).back().block_x, 640);
}

TEST_F(Limits, AKernelThatNeedsAnOddBlockIsStillLearned) {
  start({.block_multiple = 96, .coverage = Coverage::ThreadPerItem});
  EXPECT_EQ(learn(best_at_640, items).back().block_x, 672);
}

TEST_F(Limits, AnAtlasCooperativeKernelIsLearnedWithinItsScratchUnlessToldOtherwise) {
  kernel.max_threads = 128;  // Its occupancy size has 2,112 blocks.
  options.output_sizes = false;
  start_as_atlas_cooperative();
  EXPECT_THAT(learn(bowl(4224, 64)), Each(Field(&Launch::grid_x, Le(1024))));
  options.kernel_limits["Atlas[*]"].max_grid = 0;
  start_as_atlas_cooperative();
  EXPECT_EQ(learn(bowl(4224, 64)).back(), linear(4224, 64));
}

TEST_F(Limits, WhatAnEarlierReleaseLearnedBeyondTheDefaultsIsReplacedButAPersonsSizeIsServed) {
  options.strict = true;
  options.kernel_limits["Atlas[0]"].max_grid = 0;
  start_as_atlas_cooperative();
  learn(bowl(4224, 64));
  options.kernel_limits.clear();
  start_as_atlas_cooperative();
  EXPECT_THAT(learn(bowl(4224, 64)), Each(Field(&Launch::grid_x, Le(1024))));
  EXPECT_THAT(log, ElementsAre(says("not served", "4224 blocks", "max_grid: 0")));
  EXPECT_LE(saved().at(0).kernels.at(0).bands.at(0).sizes.grid_x, 1024);

  input({entry({{band(0, 100, 4224, 64, Origin::Pinned)}}, "Atlas")});
  start_as_atlas_cooperative();
  EXPECT_EQ(handle.lookup(), linear(4224, 64));
}

TEST_F(Limits, TheOptionNarrowsWhatWasDeclaredAndNeverLiftsIt) {
  options.learn = false;
  options.kernel_limits = {{"Tool[*]", {.block_multiple = 96, .max_grid = 5000}},
                           {"Tool[0]", {.max_block = 1000}}};
  start({.block_multiple = 64, .max_block = 500, .max_grid = 100});
  EXPECT_EQ(handle.lookup(), linear(100, 384));

  options.kernel_limits = {{"Tool[0]", {.power_of_two_blocks = false}}};
  start({.max_block = 500, .power_of_two_blocks = true});
  EXPECT_EQ(handle.lookup(), linear(1056, 256));
}

TEST_F(Limits, TheOptionMakesNothingStaleAndEndsWithItsRun) {
  options.usage = 50;
  options.strict = true;
  start();
  learn(bowl(2112, 256));
  service->finalize();
  options.learn = false;
  options.kernel_size_input = {options.output_file};
  options.kernel_limits["Tool[0]"].max_grid = 5000;
  start();
  EXPECT_EQ(handle.lookup(), linear(2112, 256));
  EXPECT_THAT(log, IsEmpty());

  options.kernel_limits["Tool[0]"].max_grid = 2;
  start();
  EXPECT_EQ(handle.lookup(), linear(2, 1024));
  EXPECT_THAT(log, ElementsAre(says("not served", "max_grid of 2", "the KernelLimits option")));
  service->finalize();

  options.kernel_limits.clear();
  start();
  EXPECT_EQ(handle.lookup(), linear(2112, 256));
  service->set_usage(0);
  EXPECT_EQ(handle.lookup(), linear(264, 1024));
}

TEST_F(Limits, AProblemThatNeedsMoreThanMaxGridIsRefused) {
  options.learn = false;
  start({.coverage = Coverage::ThreadPerItem, .max_grid = 10});
  EXPECT_EQ(handle.lookup(10'240), linear(10, 1024));
  EXPECT_THAT(thrown<LaunchLimitError>([&] { return handle.lookup(10'241); }),
              says("max_grid of 10"));
}

TEST_F(Limits, AKernelTakenOutOfLearningGetsNeitherTrialsNorWhatWasLearned) {
  start();
  EXPECT_THAT(learn(bowl(2112, 256)), Contains(Field(&Launch::grid_x, Gt(264))));
  options.kernel_limits["Tool[0]"].learn = false;
  start();
  for (int i = 0; i < 200; ++i) {
    ASSERT_EQ(handle.lookup(), linear(264, 1024));
    gpu.launch(kernel, linear(264, 1024), {});
  }
  EXPECT_FALSE(gpu.is_traced());
  service->finalize();
  EXPECT_EQ(saved().at(0).kernels.at(0).bands.at(0).sizes, linear(2112, 256));
}

TEST_F(Limits, MistakesAreNamed) {
  EXPECT_THAT(thrown<ArgumentError>([&] { start({.max_grid = -1}); }), says("max_grid is -1"));
  EXPECT_THAT(
      thrown<ArgumentError>([&] { start({.block_multiple = 48, .power_of_two_blocks = true}); }),
      says("power_of_two_blocks", "48"));
  options.kernel_limits = {{"Tool[0]", {.max_block = 16}}};
  EXPECT_THAT(thrown<InputError>([&] { start(); }), says("\"Tool[0]\"", "no block", "at most 16"));
  options.kernel_limits = {{"Tool", {}}};
  EXPECT_THAT(thrown<InputError>([&] { start(); }), says("Tool[index]"));

  options.kernel_limits = {{"Toll[0]", {.max_grid = 8}}};
  start();
  service->finalize();
  service->finalize();
  EXPECT_THAT(log, ElementsAre(says("\"Toll[0]\"", "did you mean \"Tool[0]\"?")));
}

}  // namespace
}  // namespace launchfit::test
