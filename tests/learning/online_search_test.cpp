// The learner's decisions, on recorded and on noisy times.

#include <gmock/gmock.h>

#include <cmath>

#include "tests/learning/recorded.hpp"

namespace launchfit::test {
namespace {

using detail::budget_in_launches;
using detail::CandidateSize;
using detail::OnlineSearch;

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
      OnlineSearch search{candidates, budget_in_launches, seed};
      double lost = 0;
      play(search, launches, lag, [&](std::size_t i) {
        lost += std::max(0.0, median(i) / median(OnlineSearch::incumbent) - 1);
        const std::vector<double>& times = kernel.times_of(candidates[i].fit.launch);
        return times[random() % times.size()] * within(spread, random);
      });
      EXPECT_LT(lost, 100) << kernel.name;
      EXPECT_LT(median(search.best()), 1.03 * median(OnlineSearch::incumbent)) << kernel.name;
      logs += std::log(kernel.best_median() / median(search.best()));
    }
  }
  return std::exp(logs / static_cast<double>(seeds * kernels.size()));
}

TEST(OnlineSearch, FindsTheRecordedBestIn120Launches) {
  EXPECT_GT(score_on_recordings(120, 10, 0), 0.98);
}

TEST(OnlineSearch, GetsCloseWhenNoTimeArrivesUntilTheEnd) {
  EXPECT_GT(score_on_recordings(120, 500, 0), 0.97);
}

TEST(OnlineSearch, FindsItIn1000LaunchesWhenWorkVariesBy30Percent) {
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
    OnlineSearch search{candidates, budget_in_launches, seed};
    int launch = 0;
    play(search, 5000, 48,
         [&](std::size_t i) { return (i == winner ? share : 1) * noise(launch++, random); });
    EXPECT_TRUE(search.is_over());
    wins += search.best() == winner ? 1 : 0;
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

TEST(OnlineSearch, TheIncumbentStaysAmongEqualsUnderDrift) {
  EXPECT_GE(wins_of(0, 1, drifting), 95);
}
TEST(OnlineSearch, TheIncumbentStaysAmongEqualsWhenWorkVaries) {
  EXPECT_GE(wins_of(0, 1, varying), 95);
}
TEST(OnlineSearch, TheIncumbentStaysAmongEqualsWhenWorkAlternates) {
  EXPECT_GE(wins_of(0, 1, alternating_and_preempted), 95);
}

TEST(OnlineSearch, OneThatIs20PercentFasterWins) {
  EXPECT_EQ(wins_of(5, 0.8, drifting), 100);
  EXPECT_GE(wins_of(5, 0.8, varying), 95);
}

/// Events either fit in one wave or take two.
double one_wave_or_two(int /*launch*/, std::mt19937& random) { return random() % 5 < 2 ? 2 : 1; }

TEST(OnlineSearch, AFewEqualTimesDoNotPassForSteadyWork) {
  const std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  OnlineSearch search{candidates, budget_in_launches, 1};
  std::mt19937 random{1};
  int launch = 0;
  // The first trial is the first to meet less work.
  play(search, 12, 0, [&](std::size_t /*candidate*/) {
    if (++launch > 5) return one_wave_or_two(launch, random);
    return launch < 5 ? 2.0 : 1.0;
  });
  EXPECT_FALSE(search.has_result());
}

TEST(OnlineSearch, KnownProblemSizesAreNoNoise) {
  const std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  for (const double power : {0.0, 1.0, 2.0}) {
    OnlineSearch search{candidates, budget_in_launches, 1};
    std::mt19937 random{1};
    for (int launch = 0; launch < 150; ++launch) {
      const std::size_t candidate = search.next();
      const double items = 1e6 * within(0.33, random);
      const double time = 50 * std::pow(items / 1e6, power) * (candidate == 1 ? 0.95 : 1);
      search.add(candidate, {time, static_cast<float>(std::log(items))});
      search.review();
    }
    EXPECT_TRUE(search.is_over()) << power;
    EXPECT_EQ(search.best(), 1U);
    EXPECT_NEAR(search.gain(), 1 / 0.95, 0.005);
  }
}

TEST(OnlineSearch, AReviewOfACopyAllowsForWhatWasAskedMeanwhile) {
  OnlineSearch search{recorded_kernels().at(0).candidates(), budget_in_launches, 1};
  play(search, 4, 0, [](std::size_t /*candidate*/) { return 10; });
  OnlineSearch copy = search.copy_for_review();
  const std::size_t asked = search.next();
  ASSERT_NE(asked, OnlineSearch::incumbent);
  copy.review();
  search.adopt(std::move(copy));
  EXPECT_EQ(search.awaited_trials(), 1);
  for (int i = 0; i < 30; ++i) EXPECT_NE(search.next(), asked);
}

TEST(OnlineSearch, StopsSoonerWhereSmallGainsDoNotMatter) {
  const auto launches_with = [](double indifference) {
    OnlineSearch search{recorded_kernels().at(0).candidates(), budget_in_launches, 1};
    search.set_indifference(indifference);
    std::mt19937 random{1};
    return play(search, 2000, 4, [&](std::size_t /*candidate*/) { return within(0.05, random); });
  };
  EXPECT_LT(3 * launches_with(0.05), launches_with(0));
}

TEST(OnlineSearch, ASizeThatOnlyEmptyLaunchesGainFromLoses) {
  std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  candidates.resize(16);
  int wins = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random{seed};
    OnlineSearch search{candidates, budget_in_launches, seed};
    play(search, 2000, 4, [&](std::size_t i) {
      if (random() % 8 == 0) return i == 1 ? 2000 : 500;
      return i == 1 ? 8 : 10;
    });
    wins += search.best() == 1 ? 1 : 0;
  }
  EXPECT_LE(wins, 2);
}

TEST(OnlineSearch, DoesNotGoPastASizeThatIsFarSlower) {
  const std::vector<CandidateSize> candidates = recorded_kernels().at(0).candidates();
  const auto fewer_threads = [&](std::size_t i) {
    return std::exp2(candidates[0].position.threads - candidates[i].position.threads);
  };
  OnlineSearch search{candidates, budget_in_launches, 1};
  double slowest = 0;
  play(search, 1000, 0, [&](std::size_t i) {
    const double time = std::max(1.0F, fewer_threads(i));
    slowest = std::max(slowest, time);
    return time;
  });
  EXPECT_TRUE(search.is_over());
  EXPECT_LE(slowest, 2.01);
}

TEST(OnlineSearch, EndsThoughSomeTimesNeverArrive) {
  OnlineSearch search{recorded_kernels().at(0).candidates(), budget_in_launches, 1};
  for (int launch = 0; launch < 2000 && !search.is_over(); ++launch) {
    const std::size_t candidate = search.next();
    if (candidate != 3) search.add(candidate, {candidate == 2 ? 5.0 : 10.0});
    search.review();
  }
  EXPECT_TRUE(search.is_over());
  EXPECT_EQ(search.best(), 2U);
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
    OnlineSearch search{candidates, detail::budget_in_windows, seed};
    play(search, 1000, 2, [&](std::size_t i) {
      return (i > 1 ? 1.3 : 1) * (i == 1 ? share : 1) * within(0.08, random);
    });
    EXPECT_TRUE(search.is_over());
    count += search.best() == 1 ? 1 : 0;
  }
  return count;
}

TEST(OnlineSearch, AFavouriteStaysOnlyIfItIsFasterThanTheIncumbent) {
  const std::vector<CandidateSize> lenient = with_a_favourite(true);
  const std::vector<CandidateSize> strict = with_a_favourite(false);
  EXPECT_LE(stays(lenient, 1.02), 1);
  EXPECT_EQ(stays(strict, 1.02), 0);
  const int narrow_wins = stays(lenient, 0.97);
  EXPECT_GE(narrow_wins, 24);
  EXPECT_GT(narrow_wins, stays(strict, 0.97));
}

TEST(OnlineSearch, ShortNoisyRunsEndAndDoNotInflateTheGain) {
  std::vector<CandidateSize> candidates = with_a_favourite(false);
  candidates[1].is_favourite = false;
  constexpr unsigned seeds = 8;
  double logs = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random{seed};
    std::vector<std::vector<detail::Sample>> runs;
    for (bool is_over = false; !is_over;) {
      ASSERT_LT(runs.size(), 25U);
      OnlineSearch search{candidates, budget_in_launches, seed};
      search.recall(runs);
      const double level = within(0.4, random);
      play(search, 100, 16,
           [&](std::size_t i) { return level * (i == 5 ? 0.8 : 1) * within(0.3, random); });
      runs.push_back(search.samples());
      if (search.has_result()) {
        EXPECT_THAT(search.best(), ::testing::AnyOf(5U, OnlineSearch::incumbent));
      }
      is_over = search.is_over();
      if (is_over) logs += std::log(search.gain());
    }
  }
  EXPECT_NEAR(std::exp(logs / seeds), 1.25, 0.1);
}

}  // namespace
}  // namespace launchfit::test
