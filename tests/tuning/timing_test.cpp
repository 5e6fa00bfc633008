#include <algorithm>
#include <map>
#include <set>

#include "tests/support/process.hpp"
#include "tests/tuning/simulated_backend.hpp"
#include "tuning/engine/race.hpp"

namespace launchfit::test {
namespace {

using Timing = WithSimulatedBackend;

TEST_F(Timing, UnderClockDriftOneAfterAnotherPicksWrongAndOursPicksRight) {
  problem.space = Space{}.add_range("i", 0, 23);
  costs([](const Parameters& p) { return p.get("i") == 20 ? 970 : 1000; });
  backends.slowdown = [](double now_us) { return 1 + now_us / 1e6; };

  std::vector<double> one_after_another;
  for (const Parameters& parameters : problem.space.list(24)) {
    const double started = backends.now_us;
    for (int i = 0; i < 10; ++i) problem.launch({parameters}, nullptr);
    one_after_another.push_back(backends.now_us - started);
  }
  EXPECT_EQ(std::ranges::min_element(one_after_another) - one_after_another.begin(), 0);

  tuning.search.searcher = exhaustive_search;
  for (const Statistic statistic : {Statistic::Median, Statistic::Minimum}) {
    for (tuning.search.seed = 0; tuning.search.seed < 5; ++tuning.search.seed) {
      backends.now_us = 0;
      tuning.timing.statistic = statistic;
      EXPECT_EQ(run().best().variant.parameters.get("i"), 20);
    }
  }
}

TEST_F(Timing, AmongEqualsTheDefaultStaysAndAFifthFasterWins) {
  problem.space = Space{}.add_range("i", 0, 5);
  tuning.search.searcher = random_search;
  backends.noise = 0.05;
  backends.slowdown = [](double now_us) { return 1 + now_us / 2e6; };
  const auto wins_of = [&](int candidate, double cost_us) {
    costs([=](const Parameters& p) { return p.get("i") == candidate ? cost_us : 2000; });
    int wins = 0;
    for (tuning.search.seed = 0; tuning.search.seed < 100; ++tuning.search.seed) {
      backends.now_us = 0;
      wins += run().best().variant.parameters.get("i") == candidate ? 1 : 0;
    }
    return wins;
  };
  EXPECT_GE(wins_of(0, 2000), 95);
  EXPECT_EQ(wins_of(4, 1600), 100);
}

TEST_F(Timing, UnderNoiseTheFinalsGoOnUntilTheBestOfAPlateauShows) {
  problem.space = Space{}.add_range("i", 0, 19);
  costs([](const Parameters& p) { return 2200 - 10 * p.get("i"); });
  tuning.search.searcher = random_search;
  backends.noise = 0.04;
  for (tuning.search.seed = 0; tuning.search.seed < 15; ++tuning.search.seed) {
    EXPECT_GE(run().best().variant.parameters.get("i"), 16);
  }
}

TEST_F(Timing, AFastCandidateThatMetABusyHostStillReachesTheFinals) {
  problem.space = Space{}.add_range("i", 0, 39);
  // Only one of its batches in the search is undisturbed, and a plateau of others seems faster.
  int calls_of_the_best = 0;
  bool is_search_over = false;
  costs([&](const Parameters& p) {
    is_search_over = is_search_over || p.get("i") == 39;
    if (p.get("i") != 5) return 1400;
    return ++calls_of_the_best == 4 || is_search_over ? 1000 : 1500;
  });
  tuning.search.searcher = exhaustive_search;
  EXPECT_EQ(run().best().variant.parameters.get("i"), 5);
}

TEST(Race, TheOrderChangesAndEachIsFollowedByItsReverse) {
  std::vector<std::size_t> turns;
  detail::Random random{1};
  detail::run_race(
      {4, 6, [&](std::size_t lane) { return turns.push_back(lane), 1.0; }, [] { return false; }},
      random);
  ASSERT_EQ(turns.size(), 24U);
  std::set<std::vector<std::size_t>> orders;
  for (auto first = turns.begin(); first != turns.end(); first += 8) {
    EXPECT_TRUE(std::equal(first, first + 4, std::reverse_iterator{first + 8}));
    orders.emplace(first, first + 4);
  }
  EXPECT_GT(orders.size(), 1U);
}

TEST(Race, ReducesByMedianOrMinimumAndGivesTheSpread) {
  const std::vector<double> times{12, 8, 10, 50, 9};
  EXPECT_EQ(detail::reduce(times, Statistic::Median), 10);
  EXPECT_EQ(detail::reduce(times, Statistic::Minimum), 8);
  EXPECT_DOUBLE_EQ(detail::spread_of(times), 0.3);
}

TEST_F(Timing, ShortKernelsAreBatchedSoThatTheClockDoesNotDominate) {
  backends.clock_cost_us = 8;
  costs([](const Parameters& /*parameters*/) { return 2; });
  EXPECT_NEAR(run().best().time_us.value_or(0), 2, 0.05);
  tuning.timing.iterations = 1;
  EXPECT_EQ(run().best().time_us, 10);
}

TEST_F(Timing, ClearLosersAreDroppedEarlyAndFinalistsMeasuredAgain) {
  const std::map<int, double> cost{{256, 1000}, {64, 1050}, {128, 1500}, {512, 9000}};
  costs([&](const Parameters& p) { return cost.at(p.get("block")); });
  backends.noise = 0.002;
  tuning.search.searcher = exhaustive_search;
  tuning.timing.rounds = 5;
  std::vector<std::string> outcomes;
  const TuningResult result = run();
  outcomes.reserve(result.trials.size());
  for (const Trial& trial : result.trials)
    outcomes.push_back(to_string(trial.status) + std::to_string(trial.rounds));
  EXPECT_THAT(outcomes, ElementsAre("measured20", "dropped8", "dropped2", "dropped1"));
  EXPECT_NEAR(result.best().spread, 0.0027, 0.002);
}

TEST_F(Timing, ATimeBudgetIsKeptToWithinOneTrial) {
  problem.space = Space{}.add_range("i", 0, 499);
  tuning.search = {.searcher = random_search, .stop = {.time = std::chrono::seconds{2}}};
  for (const double call_us : {3e3, 2e4, 1e5, 3e5}) {
    SCOPED_TRACE(call_us);
    costs([=](const Parameters& p) { return call_us * (1 - p.get("i") / 5000.0); });
    backends.now_us = 0;
    const TuningResult result = run();
    EXPECT_EQ(result.stop_reason, StopReason::Time);
    EXPECT_LE(backends.now_us, 2e6 + call_us);
    EXPECT_GE(backends.now_us, 1.6e6);
    for (const Trial& trial : result.trials) {
      EXPECT_GE(result.best().variant.parameters.get("i"), trial.variant.parameters.get("i"));
    }
  }
}

TEST_F(Timing, AnInterruptKeepsTheBestSoFarWheneverItComes) {
  tuning.search.searcher = exhaustive_search;
  for (int at = 1; at < 60; ++at) {
    SCOPED_TRACE(at);
    calls = 0;
    tuning.search.stop.interrupted = [&] { return calls >= at; };
    const TuningResult result = run();
    EXPECT_EQ(result.stop_reason, StopReason::Interrupted);
    EXPECT_LE(calls, at + 1);
    for (const Trial& trial : result.trials) EXPECT_LE(result.best().time_us, trial.time_us);
  }
}

TEST_F(Timing, EveryCandidateCanBeLoggedInMicrosecondsPerCall) {
  run();
  EXPECT_THAT(log, IsEmpty());
  const Variable logs{"LAUNCHFIT_TUNE_LOG", "yes"};
  const Variable rounds{"LAUNCHFIT_TUNE_ROUNDS", "3"};
  const Variable iterations{"LAUNCHFIT_TUNE_ITERATIONS", " 7"};
  tuning.use_environment = true;
  calls = backends.timed_batches = 0;
  const std::size_t checks = run().trials.size() + 3;
  EXPECT_EQ(calls, 7 * backends.timed_batches + static_cast<int>(checks));
  EXPECT_THAT(log.front(),
              says("\"Tool\": trial block=256: 1128.000 us per call, spread 0.0% over 3 rounds"));
  EXPECT_THAT(log.back(), says("block=128: 1000.000 us", "12 rounds", "best of 4", "NOT checked"));
}

TEST_F(Timing, BadSettingsAreRefused) {
  tuning.use_environment = true;
  for (const char* value : {"0", "2.5", "many"}) {
    const Variable rounds{"LAUNCHFIT_TUNE_ROUNDS", value};
    EXPECT_THAT(thrown<InputError>([&] { return run(); }),
                says("LAUNCHFIT_TUNE_ROUNDS", value, "from 1"));
  }
  {
    const Variable misspelt{"LAUNCHFIT_TUNE_ITERS", "5"};
    EXPECT_THAT(thrown<InputError>([&] { return run(); }),
                says("LAUNCHFIT_TUNE_ITERS", "did you mean"));
  }
  tuning.timing.streams = 0;
  EXPECT_THAT(thrown<ArgumentError>([&] { return run(); }), says("timing.streams"));
  EXPECT_EQ(calls, 0);
}

}  // namespace
}  // namespace launchfit::test
