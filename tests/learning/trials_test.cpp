// How long a search keeps tracing on, counted with no thread and no clock.

#include "service/learning/trials.hpp"

#include <gmock/gmock.h>

#include <array>

#include "service/device/described_platform.hpp"
#include "tests/learning/recorded.hpp"

namespace launchfit::test {
namespace {

/// The launches traced until a search is set aside, or 60,000 if it is not. Its kernel has one
/// launch in every `period`.
std::uint32_t launches_traced_for_a_search(std::uint32_t period) {
  const std::vector<detail::CandidateSize> candidates = recorded_kernels().at(0).candidates();
  const detail::Fit& fit = candidates.at(detail::Contest::incumbent).fit;
  const detail::Registration kernel{};
  const detail::Gpu gpu{.description = described_h100(),
                        .meter = std::make_unique<detail::UsageMeter>(0)};
  const detail::Plan plan{.kernel = &kernel, .gpu = &gpu, .id = 1};
  const detail::Answer start{plan, {}, fit, {fit, fit}};
  detail::Lesson lesson{{&plan}, fit.launch};
  detail::Trials trials{100};
  trials.open(lesson,
              std::make_unique<detail::Study>(candidates, detail::Study::Purpose::Search, 0, false),
              {});

  std::uint32_t traced = 0;
  while (trials.needs_timing() && traced < 60'000) {
    const bool is_searched = ++traced % period == 0;
    const detail::KernelId id = is_searched ? plan.id : plan.id + 1;
    const Launch launch = is_searched ? trials.hand_out(lesson, start, {}, {}, {}) : fit.launch;
    trials.on_launch(traced, id, launch, {});
    const std::int64_t start_ns = std::int64_t{10'000} * traced;
    trials.on_records(
        std::array{detail::LaunchRecord{traced, id, 0, 0, start_ns, start_ns + 10'000}}, {});
    if (std::optional<detail::Trials::Review> review = trials.begin_review(lesson)) {
      review->contest.review();
      trials.end_review(std::move(*review));
    }
    trials.close_finished({});
  }
  return traced;
}

TEST(Trials, TracingStopsAfter20000LaunchesOfOtherKernels) {
  EXPECT_EQ(launches_traced_for_a_search(100'000), 20'001U);
}

TEST(Trials, ASeldomLaunchedKernelEarnsOnlyALittleMoreTracing) {
  const std::uint32_t traced = launches_traced_for_a_search(2000);
  EXPECT_GT(traced, 20'001U);
  EXPECT_LT(traced, 50'000U);
}

}  // namespace
}  // namespace launchfit::test
