// Which launches count for a search, and what the summary says of them.

#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

class Credit : public WithLearning {
 protected:
  /// Looks up until tracing has come and gone, and gives the number of trials.
  int trials_until_set_aside(const std::function<void(const Launch&)>& use) {
    int trials = 0;
    int traced = 0;
    EXPECT_TRUE(eventually(
        [&] {
          const Launch launch = handle.lookup();
          trials += launch.origin == Origin::Trial ? 1 : 0;
          traced += gpu.is_traced() ? 1 : 0;
          use(launch);
          return traced >= 16 && !gpu.is_traced();
        },
        std::chrono::milliseconds{1}));
    service->finalize();
    return trials;
  }
};

TEST_F(Credit, AFoldedGridIsLearnedAsAFlatOneIs) {
  const std::vector<std::function<LaunchConfiguration(int grid, int block)>> folds{
      [](int grid, int block) { return LaunchConfiguration{(grid + 13) / 14, 14, 1, block, 1, 1}; },
      [](int grid, int block) {
        return LaunchConfiguration{5, std::max(1, grid / 5), 1, block, 1, 1};
      },
      [](int grid, int block) { return LaunchConfiguration{(grid + 11) / 12, 3, 4, block, 1, 1}; }};
  options.output_sizes = false;
  for (const auto& fold : folds) {
    start();
    Launch launch;
    ASSERT_TRUE(eventually(
        [&] {
          launch = handle.lookup();
          gpu.launch(kernel, fold(launch.grid_x, launch.block_x), bowl(2112, 256)(launch));
          gpu.wait();
          return launch.origin == Origin::Learned;
        },
        {}));
    EXPECT_EQ(launch, linear(2112, 256));
  }
  service->finalize();
  EXPECT_THAT(log, ElementsAre(says("<<<22x3x4, 1024>>>", "<<<176x3x4, 256>>>")));
}

TEST_F(Credit, AKernelThatIsLaunchedWithOtherSizesGetsNoTrialsAndTheSummarySaysWhy) {
  const std::vector<std::function<LaunchConfiguration(const Launch&)>> changes{
      [](const Launch& launch) { return linear(launch.grid_x, 64); },
      [](const Launch& launch) { return linear(launch.grid_x + 1, launch.block_x); },
      [](const Launch& launch) {
        return LaunchConfiguration{launch.grid_x, 14, 1, launch.block_x, 1, 1};
      }};
  for (const auto& change : changes) {
    start();
    EXPECT_EQ(trials_until_set_aside(
                  [&](const Launch& launch) { gpu.launch(kernel, change(launch), {}); }),
              0);
    EXPECT_THAT(log, ElementsAre(says("launched with other sizes")));
  }
}

TEST_F(Credit, SoDoesOneThatIsLaunchedFromTheDevice) {
  const DescribedKernel parent{.symbol = "parent()"};
  start();
  EXPECT_EQ(trials_until_set_aside(
                [&](const Launch& /*launch*/) { gpu.launch(parent, linear(1, 1), {}); }),
            0);
  EXPECT_THAT(log, ElementsAre(says("not launched by the host")));
}

TEST_F(Credit, TheSummaryHasSymbolsSharesAndRealGridsCostliestFirst) {
  DescribedKernel heavy{.symbol = "heavy(float*)", .registers = 16};
  const DescribedKernel library{.symbol = "gemm()"};
  start({.coverage = Coverage::ThreadPerItem});
  const KernelHandle second = service->handle_of(reinterpret_cast<void (*)()>(&heavy));
  constexpr std::int64_t items = 1 << 26;
  ASSERT_TRUE(eventually(
      [&] {
        const Launch first = handle.lookup(items);
        const Launch other = second.lookup();
        gpu.launch(kernel, first, {first.block_x == 256 ? 95. : 100.});
        gpu.launch(heavy, other, {6000});
        gpu.launch(library, linear(1, 32), {3900});
        gpu.wait();
        return first.origin == Origin::Learned && other.origin == Origin::Learned &&
               gpu.launches_traced > 60;
      },
      {}));
  service->finalize();
  ASSERT_EQ(log.size(), 1U);
  EXPECT_THAT(
      log[0],
      ::testing::ContainsRegex(
          R"(\[0\] +(5[5-9]|6[0-4])\.[0-9]% .* heavy\(float\*\)\s+)"
          R"(Tool\[0\] +[01]\.[0-9]% .*<<<65536, 1024>>> +<<<262144, 256>>> +1.05x .* kernel\(\)\s+In )"));
}

TEST_F(Credit, TheSummaryEstimatesWhatWasLostAndSaved) {
  // Off the occupancy size, one size is twice as fast and all others are a tenth slower.
  const auto cost = [](const LaunchConfiguration& sizes) {
    if (sizes == linear(264, 1024)) return SimulatedGpu::Cost{100'000};
    return SimulatedGpu::Cost{sizes == linear(1056, 256) ? 50'000. : 110'000.};
  };
  start();
  const std::vector<Launch> answers = learn(cost);
  for (int i = 0; i < 100; ++i) std::ignore = handle.lookup();
  service->finalize();
  double net_saving_ms = 100 * 50;
  for (const Launch& launch : answers) net_saving_ms += 100 - cost(launch).time_us / 1e3;

  const std::string& summary = log.at(0);
  const auto figure_after = [&](const std::string& words) {
    return std::stod(summary.substr(summary.find(words) + words.size()));
  };
  EXPECT_THAT(figure_after("saved about") - figure_after("cost about"),
              ::testing::AllOf(::testing::Gt(4000), ::testing::Le(net_saving_ms + 1)));
  EXPECT_NEAR(figure_after("would save about"), 50.0 * static_cast<double>(answers.size() + 100),
              100);
}

TEST_F(Credit, OwnSizesStayUntilTheyAreBeatenAndGainsAreMeasuredAgainstThem) {
  const auto start_with_own = [this](const LaunchConfiguration& own, const KernelLimits& limits) {
    start();
    handle = service->add_kernel("Tool", 0, reinterpret_cast<void (*)()>(&kernel), limits, own);
  };
  start_with_own(linear(1056, 128), {});
  const std::vector<Launch> answers = learn(bowl(2112, 256));
  EXPECT_THAT(answers.front(), is_from(Origin::Program));
  EXPECT_EQ(answers.back(), linear(2112, 256));
  EXPECT_NEAR(saved().at(0).kernels.at(0).bands.at(0).gain, 1.5, 0.01);

  // Learning would try neither this block, nor serve it from a profile, had the program not used
  // it.
  const auto odd_is_best = [](const LaunchConfiguration& sizes) {
    return SimulatedGpu::Cost{sizes.block_x == 160 ? 10. : 10.1};
  };
  fs::remove(options.output_file);
  for (int run = 0; run < 2; ++run) {
    start_with_own({.block_x = 160}, {.coverage = Coverage::ThreadPerItem});
    const std::vector<Launch> covering = learn(odd_is_best, 16'000'000);
    EXPECT_EQ(covering.back(), linear(100'000, 160));
    EXPECT_EQ(covering.size() == 1, run == 1);
    EXPECT_THAT(log, IsEmpty());
  }
}

TEST_F(Credit, AFailedCheckGoesBackToTheOwnSizes) {
  start();
  handle =
      service->add_kernel("Tool", 0, reinterpret_cast<void (*)()>(&kernel), {}, linear(999, 96));
  ASSERT_EQ(learn(bowl(264, 256)).back(), linear(264, 256));
  EXPECT_TRUE(eventually(
      [&] {
        const Launch launch = handle.lookup();
        gpu.launch(kernel, launch, {launch == linear(999, 96) ? 10. : 50.});
        gpu.wait();
        return handle.best() == linear(999, 96);
      },
      {}));
}

}  // namespace
}  // namespace launchfit::test
