// Searches that take more than one run.

#include <unistd.h>

#include "profiles/src/progress_file.hpp"
#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/process.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

class Unfinished : public WithLearning {
 protected:
  /// Launches until the process has had `trials`, or its search has ended. Then finalizes.
  void run_briefly(const CostOf& cost, int trials) {
    const int most_launches = 40 * trials;
    int launches = 0;
    EXPECT_TRUE(eventually(
        [&] {
          const Launch launch = handle.lookup();
          if (launch.origin == Origin::Trial) {
            --trials;
            ++tried[{launch.grid_x, launch.block_x}];
          }
          gpu.launch(kernel, launch, cost(launch));
          gpu.wait();
          // No look-up waits for tracing to start.
          if (!gpu.is_traced()) std::this_thread::sleep_for(std::chrono::milliseconds{1});
          return trials == 0 || ++launches == most_launches;
        },
        {}));
    service->finalize();
  }

  [[nodiscard]] fs::path progress() const { return detail::progress_file_of(options.output_file); }
  [[nodiscard]] detail::Band saved_band() const { return saved().at(0).kernels.at(0).bands.at(0); }

  /// Gives how many it took.
  int run_until_finished(const std::function<CostOf(int run)>& cost_in, int trials) {
    int runs = 0;
    do {
      start();
      run_briefly(cost_in(runs), trials);
    } while (++runs < 30 && fs::exists(progress()));
    return runs;
  }

  void run_until_a_size_leads() {
    int runs = 0;
    do {
      start();
      run_briefly(bowl(5632, 96), 2);
    } while (++runs < 30 && handle.best().origin != Origin::Learned);
  }

  std::map<std::pair<int, int>, int> tried;
};

TEST_F(Unfinished, ShortRunsTogetherFindWhatALongOneDoes) {
  // Each run has other work, so all its times are on another level.
  const int runs = run_until_finished(
      [](int run) {
        return [run](const LaunchConfiguration& sizes) {
          return SimulatedGpu::Cost{bowl(5632, 96)(sizes).time_us * (1 + run % 3 * 0.6)};
        };
      },
      8);
  EXPECT_THAT(runs, ::testing::AllOf(::testing::Gt(2), ::testing::Lt(20)));
  const detail::Band band = saved_band();
  EXPECT_EQ(band.origin, Origin::Learned);
  EXPECT_EQ(band.sizes, linear(5544, 96));
  EXPECT_NEAR(band.gain,
              bowl(5632, 96)(linear(264, 1024)).time_us / bowl(5632, 96)(band.sizes).time_us, 0.03);
}

TEST_F(Unfinished, ASlowSizeIsNotTriedAgainInTheNextRun) {
  const auto cost = [](const LaunchConfiguration& sizes) {
    return SimulatedGpu::Cost{sizes == linear(264, 1024) ? 10. : 11.};
  };
  EXPECT_LT(run_until_finished([&](int /*run*/) { return cost; }, 6), 20);
  EXPECT_THAT(tried, ::testing::Each(::testing::Pair(::testing::_, ::testing::Le(2))));
  EXPECT_EQ(std::pair(saved_band().sizes, saved_band().origin),
            std::pair(linear(264, 1024), Origin::Learned));
}

TEST_F(Unfinished, SamplesOfAnotherBuildOrOfUnlikeWorkAreNotUsed) {
  for (const bool is_rebuilt : {false, true}) {
    fs::remove(options.output_file);
    start();
    run_briefly(bowl(264, 1024), 6);
    ASSERT_TRUE(fs::exists(progress()));
    if (is_rebuilt) ++kernel.registers;
    start();
    const auto cost = [&](const LaunchConfiguration& sizes) {
      return SimulatedGpu::Cost{(is_rebuilt ? 1 : 100) * (sizes == linear(528, 512) ? 9. : 10.)};
    };
    EXPECT_EQ(learn(cost).back(), linear(528, 512));
    service->finalize();
    EXPECT_FALSE(fs::exists(progress()));
  }
}

TEST_F(Unfinished, ASearchGoesOnAfterAFinalizeInMidRun) {
  run_until_a_size_leads();
  const Launch leader = handle.best();
  ASSERT_THAT(leader, is_from(Origin::Learned));
  ASSERT_NE(leader, linear(5544, 96));
  EXPECT_TRUE(eventually([&] { return learn(bowl(5632, 96)).back() == linear(5544, 96); }, {}));
  EXPECT_EQ(saved_band().sizes, linear(5544, 96));
}

TEST_F(Unfinished, AProvisionalSizeIsServedAndSearchedAgainEvenWithoutItsSamples) {
  run_until_a_size_leads();
  const detail::Band leader = saved_band();
  ASSERT_TRUE(leader.provisional);
  EXPECT_THAT(log, ElementsAre(says("so far")));
  fs::remove(progress());
  start();
  EXPECT_EQ(handle.lookup(), leader.sizes);
  EXPECT_TRUE(eventually([&] { return learn(bowl(5632, 96)).back() == linear(5544, 96); }, {}));
  EXPECT_FALSE(saved_band().provisional);
}

TEST_F(Unfinished, ABrokenFileIsNamedOnceAndLearningGoesOn) {
  folder.write(progress().filename(), "[{");
  start();
  run_briefly(bowl(528, 256), 6);
  EXPECT_THAT(
      log, ElementsAre(says("sizes.json.progress", "repaired or deleted"), says("what this run")));
  EXPECT_EQ(contents(progress()), "[{");
}

TEST_F(Unfinished, NothingIsWrittenWithoutOutputSizes) {
  options.output_sizes = false;
  start();
  run_briefly(bowl(528, 256), 6);
  EXPECT_FALSE(fs::exists(progress()));
}

TEST_F(Unfinished, ALaterWorkerGoesOnFromAnEarlierOne) {
  start();
  service->initialize();
  EXPECT_EQ(in_child([this] { learn(bowl(528, 128)); }), 0);
  EXPECT_EQ(in_child([this] {
              if (handle.lookup() != linear(528, 128)) ::_exit(1);
            }),
            0);
}

}  // namespace
}  // namespace launchfit::test
