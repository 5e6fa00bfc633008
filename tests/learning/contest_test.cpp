// The learner's decisions, on recorded and on noisy times.

#include <gmock/gmock.h>

#include <cmath>

#include "tests/learning/recorded.hpp"

namespace launchfit::test {
namespace {

using detail::budget_in_launches;
using detail::CandidateSize;
using detail::Contest;

double within(double spread, std::mt19937& random) {
  return std::uniform_real_distribution{1 - spread, 1 + spread}(random);
}

/// The geometric mean of the best recorded time over the chosen one.
double score_on_recordings(int launches, std::size_t lag, double spread) {
  constexpr unsigned seeds = 3;
  const std::vector<RecordedKernel> kernels = recorded_kernels();
  EXPECT_EQ(kernels.size(), 13U);
  double logs = 0;
  for (const RecordedKernel& kernel : kernels) {
    const std::vector<CandidateSize> candidates = kernel.candidates();
    const auto median = [&](std::size_t i) { return kernel.median_of(candidates[i].fit.launch); };
    for (unsigned seed = 0; seed < seeds; ++seed) {
      std::mt19937 random{seed};
      Contest contest{candidates, budget_in_launches, seed};
      double lost = 0;
      play(contest, launches, lag, [&](std::size_t i) {
        lost += std::max(0.0, median(i) / median(Contest::incumbent) - 1);
        const std::vector<double>& times = kernel.times_of(candidates[i].fit.launch);
        return times[random() % times.size()] * within(spread, random);
      });
      EXPECT_LT(lost, 100) << kernel.name;
      EXPECT_LT(median(contest.best()), 1.03 * median(Contest::incumbent)) << kernel.name;
      logs += std::log(kernel.best_median() / median(contest.best()));
    }
  }
  return std::exp(logs / static_cast<double>(seeds * kernels.size()));
}

TEST(Contest, FindsTheRecordedBestIn120Launches) {
  EXPECT_GT(score_on_recordings(120, 10, 0), 0.98);
}

TEST(Contest, GetsCloseWhenNoTimeArrivesUntilTheEnd) {
  EXPECT_GT(score_on_recordings(120, 500, 0), 0.97);
}

TEST(Contest, FindsItIn1000LaunchesWhenWorkVariesBy30Percent) {
  EXPECT_GT(score_on_recordings(1000, 24, 0.3), 0.97);
}

/// In how many of 100 seeds `winner` wins, if it takes `share` of the time that the others do.
int wins_of(std::size_t winner, double share,
            const std::function<double(int launch, std::mt19937&)>& noise) {
  std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  candidates.resize(16);
  int wins = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random{seed};
    Contest contest{candidates, budget_in_launches, seed};
    int launch = 0;
    play(contest, 5000, 48,
         [&](std::size_t i) { return (i == winner ? share : 1) * noise(launch++, random); });
    EXPECT_TRUE(contest.is_over());
    wins += contest.best() == winner ? 1 : 0;
  }
  return wins;
}

double drifting(int launch, std::mt19937& random) {
  return within(0.087, random) * (1 + 0.1 * std::sin(launch / 50.0));
}

double varying(int /*launch*/, std::mt19937& random) { return within(0.3, random); }

double alternating_and_preempted(int launch, std::mt19937& random) {
  return (launch % 2 == 0 ? 1 : 1.3) * (random() % 50 == 0 ? 20 : 1) * within(0.01, random);
}

TEST(Contest, TheIncumbentStaysAmongEqualsUnderDrift) { EXPECT_GE(wins_of(0, 1, drifting), 95); }
TEST(Contest, TheIncumbentStaysAmongEqualsWhenWorkVaries) { EXPECT_GE(wins_of(0, 1, varying), 95); }
TEST(Contest, TheIncumbentStaysAmongEqualsWhenWorkAlternates) {
  EXPECT_GE(wins_of(0, 1, alternating_and_preempted), 95);
}

TEST(Contest, OneThatIs20PercentFasterWins) {
  EXPECT_EQ(wins_of(5, 0.8, drifting), 100);
  EXPECT_GE(wins_of(5, 0.8, varying), 95);
}

/// Events either fit in one wave or take two.
double one_wave_or_two(int /*launch*/, std::mt19937& random) { return random() % 5 < 2 ? 2 : 1; }

TEST(Contest, AFewEqualTimesDoNotPassForSteadyWork) {
  const std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  Contest contest{candidates, budget_in_launches, 1};
  std::mt19937 random{1};
  int launch = 0;
  // The first trial is the first to meet less work.
  play(contest, 12, 0, [&](std::size_t /*candidate*/) {
    if (++launch > 5) return one_wave_or_two(launch, random);
    return launch < 5 ? 2.0 : 1.0;
  });
  EXPECT_FALSE(contest.has_result());
}

TEST(Contest, KnownProblemSizesAreNoNoise) {
  const std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  for (const double power : {0.0, 1.0, 2.0}) {
    Contest contest{candidates, budget_in_launches, 1};
    std::mt19937 random{1};
    for (int launch = 0; launch < 150; ++launch) {
      const std::size_t candidate = contest.next();
      const double items = 1e6 * within(0.33, random);
      const double time = 50 * std::pow(items / 1e6, power) * (candidate == 1 ? 0.95 : 1);
      contest.add(candidate, {time, static_cast<float>(std::log(items))});
      contest.review();
    }
    EXPECT_TRUE(contest.is_over()) << power;
    EXPECT_EQ(contest.best(), 1U);
    EXPECT_NEAR(contest.gain(), 1 / 0.95, 0.005);
  }
}

TEST(Contest, AReviewOfACopyAllowsForWhatWasAskedMeanwhile) {
  Contest contest{recorded_kernels().at(0).candidates(), budget_in_launches, 1};
  play(contest, 4, 0, [](std::size_t /*candidate*/) { return 10; });
  Contest copy = contest.copy_for_review();
  const std::size_t asked = contest.next();
  ASSERT_NE(asked, Contest::incumbent);
  copy.review();
  contest.adopt(std::move(copy));
  EXPECT_EQ(contest.awaited_trials(), 1);
  for (int i = 0; i < 30; ++i) EXPECT_NE(contest.next(), asked);
}

TEST(Contest, StopsSoonerWhereSmallGainsDoNotMatter) {
  const auto launches_with = [](double indifference) {
    Contest contest{recorded_kernels().at(0).candidates(), budget_in_launches, 1};
    contest.set_indifference(indifference);
    std::mt19937 random{1};
    return play(contest, 2000, 4, [&](std::size_t /*candidate*/) { return within(0.05, random); });
  };
  EXPECT_LT(3 * launches_with(0.05), launches_with(0));
}

TEST(Contest, ASizeThatOnlyEmptyLaunchesGainFromLoses) {
  std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  candidates.resize(16);
  int wins = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random{seed};
    Contest contest{candidates, budget_in_launches, seed};
    play(contest, 2000, 4, [&](std::size_t i) {
      if (random() % 8 == 0) return i == 1 ? 2000 : 500;
      return i == 1 ? 8 : 10;
    });
    wins += contest.best() == 1 ? 1 : 0;
  }
  EXPECT_LE(wins, 2);
}

TEST(Contest, DoesNotGoPastASizeThatIsFarSlower) {
  const std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  const auto fewer_threads = [&](std::size_t i) {
    return std::exp2(candidates[0].position.threads - candidates[i].position.threads);
  };
  Contest contest{candidates, budget_in_launches, 1};
  double slowest = 0;
  play(contest, 1000, 0, [&](std::size_t i) {
    const double time = std::max(1.0F, fewer_threads(i));
    slowest = std::max(slowest, time);
    return time;
  });
  EXPECT_TRUE(contest.is_over());
  EXPECT_LE(slowest, 2.01);
}

TEST(Contest, EndsThoughSomeTimesNeverArrive) {
  Contest contest{recorded_kernels().at(0).candidates(), budget_in_launches, 1};
  for (int launch = 0; launch < 2000 && !contest.is_over(); ++launch) {
    const std::size_t candidate = contest.next();
    if (candidate != 3) contest.add(candidate, {candidate == 2 ? 5.0 : 10.0});
    contest.review();
  }
  EXPECT_TRUE(contest.is_over());
  EXPECT_EQ(contest.best(), 2U);
}

/// Sixteen sizes, of which the second is a favourite.
std::vector<CandidateSize> with_a_favourite(bool has_benefit_of_doubt) {
  std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  candidates.resize(16);
  for (CandidateSize& candidate : candidates) candidate.handicap = {};
  candidates[1].is_favourite = true;
  candidates[1].has_benefit_of_doubt = has_benefit_of_doubt;
  return candidates;
}

/// In how many of 40 seeds the favourite stays, if it takes `share` of the incumbent's time.
int stays(const std::vector<CandidateSize>& candidates, double share) {
  int count = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random{seed};
    Contest contest{candidates, detail::budget_in_windows, seed};
    play(contest, 1000, 2, [&](std::size_t i) {
      return (i > 1 ? 1.3 : 1) * (i == 1 ? share : 1) * within(0.08, random);
    });
    EXPECT_TRUE(contest.is_over());
    count += contest.best() == 1 ? 1 : 0;
  }
  return count;
}

TEST(Contest, AFavouriteStaysOnlyIfItIsFasterThanTheIncumbent) {
  const std::vector<CandidateSize> lenient = with_a_favourite(true);
  const std::vector<CandidateSize> strict = with_a_favourite(false);
  EXPECT_LE(stays(lenient, 1.02), 1);
  EXPECT_EQ(stays(strict, 1.02), 0);
  const int narrow_wins = stays(lenient, 0.97);
  EXPECT_GE(narrow_wins, 24);
  EXPECT_GT(narrow_wins, stays(strict, 0.97));
}

TEST(Contest, ShortNoisyRunsEndAndDoNotInflateTheGain) {
  std::vector<CandidateSize> candidates = with_a_favourite(false);
  candidates[1].is_favourite = false;
  constexpr unsigned seeds = 8;
  double logs = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random{seed};
    std::vector<std::vector<detail::Sample>> runs;
    for (bool is_over = false; !is_over;) {
      ASSERT_LT(runs.size(), 25U);
      Contest contest{candidates, budget_in_launches, seed};
      contest.recall(runs);
      const double level = within(0.4, random);
      play(contest, 100, 16,
           [&](std::size_t i) { return level * (i == 5 ? 0.8 : 1) * within(0.3, random); });
      runs.push_back(contest.samples());
      if (contest.has_result()) {
        EXPECT_THAT(contest.best(), ::testing::AnyOf(5U, Contest::incumbent));
      }
      is_over = contest.is_over();
      if (is_over) logs += std::log(contest.gain());
    }
  }
  EXPECT_NEAR(std::exp(logs / seeds), 1.25, 0.1);
}

}  // namespace
}  // namespace launchfit::test
