// Learned sizes when the work changes, on a simulated GPU.

#include "service/learning/checks.hpp"

#include "profiles/src/save.hpp"
#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using namespace std::chrono_literals;

/// A streaming kernel: a fixed cost, a cost for each block, and work that the resident threads
/// share. Several waves even out `imbalance`.
auto streaming(double items, double block_us = 0.001, double imbalance = 0) {
  return [=](const LaunchConfiguration& sizes) {
    const double threads = 1.0 * sizes.grid_x * sizes.block_x;
    const double waves = std::max(1.0, threads / (264 * 1024));
    const double work_us = 0.5 * items / (threads / waves) * (1 + imbalance / waves);
    return SimulatedGpu::Cost{2 + block_us * sizes.grid_x + work_us};
  };
}

class ChangedWork : public WithLearning {
 protected:
  /// Gives the launches' time over what the occupancy size would have taken.
  double run(int launches, const CostOf& cost) {
    double time_us = 0;
    for (int i = 0; i < launches; ++i) {
      const Launch launch = handle.lookup();
      gpu.launch(kernel, launch, cost(launch));
      gpu.wait();
      time_us += cost(launch).time_us;
      // Launches must really take time, for the service goes by the pace of look-ups too.
      std::this_thread::sleep_for(1us * std::clamp(cost(launch).time_us, 20.0, 2000.0));
    }
    return time_us / launches / cost(occupancy).time_us;
  }

  [[nodiscard]] detail::Band saved_band() const { return saved().at(0).kernels.at(0).bands.at(0); }

  void expect_recovery(const CostOf& cost) {
    const Launch before = handle.best();
    ASSERT_GT(cost(before).time_us, 2 * cost(occupancy).time_us);
    ASSERT_TRUE(eventually([&] { return run(1, cost) > 0 && handle.best() != before; }, {}));
    learn(cost);
    EXPECT_LT(run(200, cost), 1.05);
    EXPECT_LE(cost(saved_band().sizes).time_us, cost(occupancy).time_us);
  }

  const LaunchConfiguration occupancy = linear(264, 1024);
};

TEST_F(ChangedWork, AMicrosecondDoesNotBuyASmallGridUnlessTheSizeIsKnown) {
  const CostOf cost = streaming(1e3, 0.004);
  start();
  const Launch unsized = learn(cost).back();
  EXPECT_GE(unsized.grid_x * unsized.block_x, 0.9 * 264 * 1024);
  const Launch sized = learn(cost, 100'000).back();
  EXPECT_LE(sized.grid_x, 16);
}

TEST_F(ChangedWork, ASmallGridThatGainedMuchIsLearnedAgainWhenTheWorkGrows) {
  start();
  learn(streaming(1e3, 0.2));
  expect_recovery(streaming(1e8, 0.2));
}

TEST_F(ChangedWork, ASmallGridIsCheckedSoonEvenIfThePaceHardlyChanges) {
  const auto cost_with = [](double small_us) {
    return [=](const LaunchConfiguration& sizes) {
      return SimulatedGpu::Cost{sizes.grid_x * sizes.block_x < 100'000 ? small_us : 200};
    };
  };
  start();
  const Launch small = learn(cost_with(150)).back();
  run(200, cost_with(150));
  int launches = 0;
  for (; launches < 2000 && handle.best() == small; ++launches) run(1, cost_with(240));
  EXPECT_LT(launches, 2000);
}

TEST_F(ChangedWork, ALargeGridIsLearnedAgainWhenTheWorkShrinks) {
  start();
  learn(streaming(1e8, 0.004, 2));
  expect_recovery(streaming(1e4, 0.004, 2));
}

TEST_F(ChangedWork, AnEarlierRunsSizeIsWithdrawnFromTheProfileBeforeAnotherIsLearned) {
  detail::Band small = band(0, 24, 8, 128, Origin::Learned);
  small.time_us = 2.5;
  detail::save_profile({entry({{small}})}, options.output_file);
  start();
  const CostOf cost = streaming(1e7);
  ASSERT_TRUE(eventually([&] { return run(1, cost) > 0 && handle.best() == occupancy; }, {}));
  EXPECT_TRUE(eventually([this] { return saved_band().origin == Origin::Occupancy; }));
  service->finalize();
  EXPECT_NE(saved_band().sizes, small.sizes);
  EXPECT_THAT(log, ElementsAre(says("unfinished")));

  // The work may change back, and make that very size the best.
  start();
  service->register_kernel("Tool", &kernel, 128, 8, 0);
  handle = service->find_kernel("Tool");
  learn([&](const LaunchConfiguration& sizes) {
    return SimulatedGpu::Cost{sizes == small.sizes ? 50. : 100.};
  });
  EXPECT_EQ(saved_band().sizes, small.sizes);
}

TEST_F(ChangedWork, AnInputsWithdrawnSizeStaysWithdrawnInLaterRuns) {
  detail::Band large = band(0, 24, 33'792, 256, Origin::Learned);
  large.time_us = 400;
  input({entry({{large}})});
  start();
  expect_recovery(streaming(1e4));
  service->finalize();
  const Launch relearned = handle.best();
  for (const bool learns : {false, true}) {
    options.learn = learns;
    start();
    EXPECT_EQ(handle.lookup(), learns ? LaunchConfiguration{relearned} : large.sizes)
        << "only learning reads the output";
    service->finalize();
    EXPECT_EQ(saved_band().sizes, relearned);
  }
}

TEST_F(ChangedWork, ASmallGridThatAnEarlierReleaseLearnedForAMicrosecondIsNotServed) {
  std::vector bands{band(0, 24, 8, 128, Origin::Learned), band(25, 100, 8, 128, Origin::Learned)};
  for (detail::Band& learned : bands)
    std::tie(learned.time_us, learned.gain) = std::pair{2.0, 1.3F};
  input({entry({bands})});
  options.learn = false;
  options.strict = true;
  start();
  EXPECT_EQ(handle.lookup(), occupancy);
  EXPECT_THAT(log, ElementsAre(says("kernels[0][0]: not served", "pin it")));
  service->set_usage(90);
  EXPECT_EQ(handle.lookup(), linear(8, 128)) << "under load, small grids run side by side";
}

TEST_F(ChangedWork, TheOccupancySizeIsChallengedAgainOnFarMoreWork) {
  start();
  ASSERT_EQ(learn(streaming(1e3, 0.001, 2)).back(), occupancy);
  const CostOf cost = streaming(1e8, 0.001, 2);
  EXPECT_TRUE(eventually([&] { return run(1, cost) > 0 && handle.best().grid_x > 1000; }, {}));
}

TEST_F(ChangedWork, ASizeThatHoldsUnderNoiseStaysAndCostsLittle) {
  const CostOf steady = streaming(1e8, 0.004, 2);
  start();
  const Launch learned = learn(steady).back();
  service->finalize();
  const std::string profile = contents(options.output_file);
  start();
  Dice dice{1};
  const int first_starts = gpu.starts;
  int trials = 0;
  for (int i = 0; i < 3000; ++i) {
    const Launch launch = handle.lookup();
    gpu.launch(kernel, launch, {steady(launch).time_us * dice.between(50, 150) / 100});
    gpu.wait();
    trials += launch == learned ? 0 : 1;
    ASSERT_EQ(handle.best(), learned);
    std::this_thread::sleep_for(20us);
  }
  EXPECT_GT(gpu.starts, first_starts + 2);
  EXPECT_LT(trials, 100);
  service->finalize();
  EXPECT_EQ(contents(options.output_file), profile);
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(ChangedWork, ChecksDoNotKeepTracingOnForAKernelThatIsNeverLaunched) {
  const CostOf cost = streaming(1e8, 0.004, 2);
  start();
  learn(cost);
  std::ignore = service->add_kernel("Idle", 0, reinterpret_cast<void (*)()>(&kernel)).lookup();
  ASSERT_TRUE(eventually([this] { return gpu.is_traced(); }));
  const DescribedKernel other{.symbol = "other()"};
  EXPECT_TRUE(eventually(
      [&] {
        run(1, cost);
        for (int i = 0; i < 50; ++i) gpu.launch(other, linear(1, 32), {});
        return !gpu.is_traced();
      },
      {}));
}

using detail::CheckSchedule;

int look_ups_until_due(CheckSchedule& schedule) {
  int count = 1;
  while (schedule.count_look_up(0) == CheckSchedule::Due::No) ++count;
  return count;
}

TEST(CheckSchedules, SpaceChecksByTheirCostAndTheSizesExposure) {
  using enum detail::Exposure;
  CheckSchedule schedule;
  EXPECT_EQ(look_ups_until_due(schedule), 16);
  const auto now = detail::Clock::now();
  for (const auto& [cost, exposure, period] : {std::tuple{detail::SearchCost{8, 0, 1h}, High, 128},
                                               {{100, 0, 1h}, High, 600},
                                               {{8, 20, 1h}, High, 1000},
                                               {{8, 0, 1h}, Low, 4096}}) {
    schedule.plan(cost, exposure, now);
    EXPECT_EQ(look_ups_until_due(schedule), period);
  }
}

TEST(CheckSchedules, APauseDuringACheckDoesNotPassForTheUsualPace) {
  CheckSchedule schedule;
  const auto second_ago = detail::Clock::now() - 1s;
  schedule.plan({8, 0, 1h}, detail::Exposure::Low, second_ago - 50ms);
  EXPECT_EQ(look_ups_until_due(schedule), 4096);
  schedule.plan({8, 0, 40ms}, detail::Exposure::Low, second_ago);
  EXPECT_EQ(look_ups_until_due(schedule), 16);
}

TEST(CheckSchedules, ACheckComesEarlyWhenLookUpsSlowDownOrOthersAreDue) {
  CheckSchedule schedule;
  schedule.plan({8, 0, 8us}, detail::Exposure::Low, detail::Clock::now() - 1s);
  EXPECT_EQ(look_ups_until_due(schedule), 16);

  schedule.plan_after(100);
  EXPECT_EQ(schedule.count_look_up(1), CheckSchedule::Due::No);
  for (int i = 0; i < 60; ++i) EXPECT_EQ(schedule.count_look_up(1), CheckSchedule::Due::No);
  EXPECT_EQ(schedule.count_look_up(2), CheckSchedule::Due::WithOthers);
}

}  // namespace
}  // namespace launchfit::test
