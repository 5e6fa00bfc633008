// What searches and checks do with traced launches, counted with no thread and no clock.

#include "service/learning/scheduler.hpp"

#include <gmock/gmock.h>

#include <array>

#include "service/device/described_platform.hpp"
#include "tests/learning/recorded.hpp"

namespace launchfit::test {
namespace {

using detail::SearchState;

/// One task, among launches of a kernel that is not registered.
class OneLesson {
 public:
  using TimeOf = std::function<double(const LaunchConfiguration&)>;

  explicit OneLesson(double budget_percent = 100) : trials{budget_percent} {}

  void open_search(bool is_crowded) {
    trials.open(
        task,
        std::make_unique<SearchState>(candidates_, SearchState::Purpose::Search, 0, is_crowded),
        {});
  }

  /// Under load, of the size that the task starts from, against one other.
  void open_check() {
    task.state = detail::LearningTask::State::Settled;
    trials.open(task,
                std::make_unique<SearchState>(detail::check_candidates(fit_, candidates_.at(1).fit),
                                              SearchState::Purpose::Check, 0, true),
                {});
  }

  /// Until tracing is no longer needed, or for `most` launches. The task's kernel has one launch
  /// in every `period`. Gives how many were traced.
  std::uint32_t run(std::uint32_t most, std::uint32_t period, const TimeOf& time_us) {
    std::uint32_t id = 0;
    while (trials.needs_timing() && id < most) {
      const bool is_own = ++id % period == 0;
      const detail::KernelId kernel = is_own ? plan_.id : plan_.id + 1;
      Launch launch = is_own ? trials.hand_out(task, start_, {}, {}, {}) : fit_.launch;
      if (is_own && random_() % 100 < percent_ignored) launch.block_x += 1;
      trials.on_launch(id, kernel, launch, {});
      const std::int64_t start_ns = now_ns_;
      now_ns_ += std::llround(1e3 * (is_own ? time_us(launch) : 10));
      trials.on_records(std::array{detail::LaunchRecord{id, kernel, 0, 0, start_ns, now_ns_}}, {});
      if (std::optional<detail::LearningScheduler::Review> review = trials.begin_review(task)) {
        review->search.review();
        trials.end_review(std::move(*review));
      }
      trials.close_finished({});
    }
    return id;
  }

  [[nodiscard]] LaunchConfiguration sizes(std::size_t candidate) const {
    return candidates_.at(candidate).fit.launch;
  }

 private:
  const std::vector<detail::CandidateSize> candidates_ = recorded_kernels().at(0).candidates();
  const detail::Fit fit_ = candidates_.at(detail::OnlineSearch::incumbent).fit;
  const detail::Registration kernel_{};
  const detail::Gpu gpu_{.description = detail::described_h100(),
                         .meter = std::make_unique<detail::UsageMeter>(0)};
  const detail::Plan plan_{.kernel = &kernel_, .gpu = &gpu_, .id = 1};
  const detail::ResolvedLaunch start_{plan_, {}, fit_, {fit_, fit_}};
  std::mt19937 random_{1};
  std::int64_t now_ns_ = 0;

 public:
  detail::LearningTask task{{&plan_}, fit_.launch};
  detail::LearningScheduler trials;
  unsigned percent_ignored = 0;
};

double steady(const LaunchConfiguration& /*sizes*/) { return 10; }

TEST(LearningScheduler, TracingStopsAfter20000LaunchesOfOtherKernels) {
  OneLesson rig;
  rig.open_search(false);
  EXPECT_EQ(rig.run(60'000, 100'000, steady), 20'001U);
}

TEST(LearningScheduler, ASeldomLaunchedKernelEarnsOnlyALittleMoreTracing) {
  OneLesson rig;
  rig.open_search(false);
  const std::uint32_t traced = rig.run(60'000, 2000, steady);
  EXPECT_GT(traced, 20'001U);
  EXPECT_LT(traced, 50'000U);
}

TEST(LearningScheduler, UnderLoadASeldomLaunchedSizeFailsItsCheckWhenItIsSlow) {
  OneLesson rig;
  rig.open_check();
  rig.run(450 * 200, 450, [&](const auto& sizes) { return sizes == rig.sizes(0) ? 300 : 10; });
  EXPECT_TRUE(rig.task.has_been_withdrawn);
}

TEST(LearningScheduler, APreemptedLaunchOfTheBaselineDoesNotSaveASlowSize) {
  OneLesson rig;
  rig.open_check();
  int trials = 0;
  rig.run(10'000, 20, [&](const auto& sizes) {
    if (sizes == rig.sizes(0)) return 30;
    return ++trials % 16 == 3 ? 2000 : 2;
  });
  EXPECT_TRUE(rig.task.has_been_withdrawn);
}

TEST(LearningScheduler, TimesMayWaitOnlyWhileEverySearchIsSlowOrOld) {
  using namespace std::chrono_literals;
  OneLesson rig;
  const detail::Clock::time_point later{1s};
  EXPECT_EQ(rig.trials.tolerable_delay(later), 0s);
  rig.open_search(false);
  EXPECT_EQ(rig.trials.tolerable_delay({}), 0s);
  rig.run(9, 1, steady);
  EXPECT_EQ(rig.trials.tolerable_delay(later), 100ms);
}

TEST(LearningScheduler, UnderLoadASiteThatOftenLaunchesOtherSizesStillLearns) {
  OneLesson rig;
  rig.percent_ignored = 40;
  rig.open_search(true);
  rig.run(60'000, 8, [&](const auto& sizes) { return sizes == rig.sizes(2) ? 7 : 10; });
  EXPECT_EQ(rig.task.result.value_or(detail::LearningTask::Result{}).sizes, rig.sizes(2));
}

TEST(LearningScheduler, TheLastOfTheBudgetIsKeptForCostlyKernels) {
  for (const std::uint32_t period : {4U, 80U}) {
    OneLesson rig{3};
    rig.trials.charge(std::chrono::milliseconds{25});
    rig.trials.review_budget({});
    rig.open_search(false);
    bool has_tried = false;
    rig.run(30 * period, period, [&](const LaunchConfiguration& sizes) {
      has_tried |= sizes != rig.sizes(0);
      return 10;
    });
    EXPECT_EQ(has_tried, period == 4) << period;
  }
}

TEST(SearchState, ALongKernelFromBeforeTheMarkDoesNotShrinkItsTimesWithoutBound) {
  SearchState active{recorded_kernels().at(0).candidates(), SearchState::Purpose::Search, 0, true};
  active.timed_launches = 1;
  active.choose_method({20'000, 20'000});
  active.timed_launches = 100;
  active.timed_us = 1000;
  active.choose_method({30'000, 20'000});
  ASSERT_EQ(active.method, SearchState::Method::Batches);
  EXPECT_EQ(active.overlap, 8);
}

}  // namespace
}  // namespace launchfit::test
