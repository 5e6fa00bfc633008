// What learning may cost, and which kernels it spends that on.

#include "service/learning/time_budget.hpp"
#include "service/learning/trace_totals.hpp"
#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using detail::TimeBudget;

TEST(TimeBudget, SpendsMostOfItsShareOfALongJobAndNeverMore) {
  for (const double percent : {0.0, 0.5, 3.0, 20.0}) {
    TimeBudget budget{percent};
    double lost_us = 0;
    int pauses = 0;
    constexpr int milliseconds = 100'000;
    for (int job_ms = 1; job_ms <= milliseconds; ++job_ms) {
      const bool was_searching = budget.allows_searches();
      if (was_searching) lost_us += 400;
      ASSERT_LT(lost_us, 50'000 + 10 * percent * job_ms) << percent;
      budget.update(1e3 * job_ms, lost_us);
      ASSERT_TRUE(budget.allows_routine_checks());
      pauses += was_searching && !budget.allows_searches() ? 1 : 0;
    }
    EXPECT_GT(lost_us, 10 * percent * milliseconds);
    EXPECT_LT(pauses, lost_us / 15'000) << "each stretch is worth starting";
  }
}

TEST(TimeBudget, ALongTrialWaitsUntilItsLossCanBeBorne) {
  TimeBudget budget{3};
  EXPECT_TRUE(budget.can_bear(30'000));
  EXPECT_FALSE(budget.can_bear(50'000));
  budget.update(30e6, 0);
  EXPECT_FALSE(budget.can_bear(1e6));
  budget.update(34e6, 0);
  EXPECT_TRUE(budget.can_bear(1e6));
}

TEST(TimeBudget, AHundredPercentIsNoLimit) {
  TimeBudget budget{100};
  budget.update(1, 1e9);
  EXPECT_TRUE(budget.allows_searches() && budget.allows_routine_checks() && budget.can_bear(1e9));
}

double overhead_us(int streams, std::int64_t gap_ns) {
  std::vector<detail::LaunchRecord> records;
  for (std::int64_t stream = 0; stream < streams; ++stream) {
    for (std::int64_t i = 0; i < 1000; ++i) {
      const std::int64_t start = i * (10'000 + gap_ns) + 3000 * stream;
      records.push_back({0, 1, 0, static_cast<std::uint64_t>(stream), start, start + 10'000});
    }
  }
  detail::TraceTotals totals;
  totals.add(records);
  return totals.overhead_us();
}

TEST(TraceTotals, TracingCostsOnlyAsMuchAsTheGpuWaits) {
  EXPECT_NEAR(overhead_us(1, 50'000), 2000, 3);
  EXPECT_NEAR(overhead_us(1, 500), 500, 3);
  EXPECT_EQ(overhead_us(4, 2000), 0);
}

class Budget : public WithLearning {
 protected:
  /// Adds a kernel as index 1.
  KernelHandle add_other() {
    return service->add_kernel("Tool", 1, reinterpret_cast<void (*)()>(&other));
  }

  DescribedKernel other{.symbol = "other()", .registers = 16};
};

TEST_F(Budget, TrialsStopBeforeTheyHaveLost50Milliseconds) {
  options.learn_budget = 0;
  options.output_sizes = false;
  // On a busy machine, setting the search up can take the whole budget.
  EXPECT_TRUE(eventually([this] {
    start();
    double lost_us = 0;
    for (int untraced = 0; untraced < 100 && lost_us < 50'000;) {
      const Launch launch = handle.lookup();
      const double time_us = launch == linear(264, 1024) ? 15'000 : 18'000;
      lost_us += time_us - 15'000;
      gpu.launch(kernel, launch, {time_us});
      gpu.wait();
      untraced += gpu.is_traced() ? 0 : 1;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    EXPECT_LT(lost_us, 50'000);
    return lost_us > 0;
  }));
}

TEST_F(Budget, AKernelTooLongForItHoldsUpNoOther) {
  options.learn_budget = 10;
  start();
  const KernelHandle enormous = add_other();
  int since_tracing_began = 0;
  ASSERT_TRUE(eventually([&] {
    gpu.launch(other, enormous.lookup(), {1e8});
    gpu.wait();
    return gpu.launches_traced > 0 && ++since_tracing_began == 12;
  }));
  EXPECT_EQ(learn(bowl(528, 256)).back(), linear(528, 256));
}

TEST_F(Budget, ASlowBorrowedSizeIsFoundOutWhateverIsLeft) {
  options.learn_budget = 0;
  options.usage = 87;
  input({entry({{band(0, 24, 8, 128, Origin::Learned)}})});
  start();
  EXPECT_EQ(handle.lookup(), linear(8, 128));
  EXPECT_TRUE(eventually([this] {
    const Launch launch = handle.lookup();
    gpu.launch(kernel, launch, {launch == linear(8, 128) ? 4e6 : 1e6});
    gpu.wait();
    return handle.best() == linear(264, 1024);
  }));
  service->finalize();
  start();
  EXPECT_EQ(handle.lookup(), linear(264, 1024));
}

TEST_F(Budget, TheSummaryNamesItWhereItHeldASearchBack) {
  options.learn_budget = 0;
  start();
  for (int untraced = 0; untraced < 300; untraced += gpu.is_traced() ? 0 : 1) {
    const Launch launch = handle.lookup();
    ASSERT_THAT(launch, is_from(Origin::Occupancy));
    gpu.launch(kernel, launch, {1e6});
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  service->finalize();
  EXPECT_THAT(log, ElementsAre(says("unfinished: LearnBudget")));
}

TEST_F(Budget, APausedSearchGoesOnAsTheJobDoes) {
  options.learn_budget = 50;
  start();
  // One trial risks more than the first 50 ms allow.
  const auto cost = [](const LaunchConfiguration& sizes) {
    return SimulatedGpu::Cost{1e4 * bowl(528, 512)(sizes).time_us};
  };
  const auto began = std::chrono::steady_clock::now();
  run_until_a_trial([&](const LaunchConfiguration& sizes) {
    std::this_thread::sleep_for(std::chrono::microseconds{100});
    return cost(sizes);
  });
  EXPECT_GT(std::chrono::steady_clock::now() - began, std::chrono::milliseconds{100});
}

TEST_F(Budget, AKernelThatTakesNextToNoTimeGetsNoTrials) {
  options.learn_budget = 99;
  start();
  const KernelHandle trivial = add_other();
  int trials = 0;
  ASSERT_TRUE(eventually(
      [&] {
        const Launch launch = handle.lookup();
        const Launch little = trivial.lookup();
        trials += little.origin == Origin::Trial ? 1 : 0;
        gpu.launch(kernel, launch, {100 * bowl(528, 256)(launch).time_us});
        gpu.launch(other, little, {2});
        gpu.wait();
        return launch.origin == Origin::Learned;
      },
      {}));
  EXPECT_EQ(trials, 0);
  service->finalize();
  EXPECT_THAT(log, ElementsAre(says("takes too little time")));

  // It is weighed again, in case it has come to matter.
  EXPECT_TRUE(eventually(
      [&] {
        const Launch launch = trivial.lookup();
        gpu.launch(other, launch, bowl(528, 256)(launch));
        gpu.wait();
        return launch.origin == Origin::Learned;
      },
      {}));
}

TEST_F(Budget, OutOfRangeIsRefused) {
  for (const double percent : {-1.0, 101.0, std::nan("")}) {
    options.learn_budget = percent;
    EXPECT_THAT(thrown<InputError>([this] { start(); }), says("LearnBudget", "0 to 100"));
  }
}

}  // namespace
}  // namespace launchfit::test
