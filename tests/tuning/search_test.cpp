#include <cmath>
#include <set>

#include <launchfit/search.hpp>
#include "tests/support/matchers.hpp"

namespace launchfit::test {
namespace {

/// A made-up bowl of 1,200 points round (x, y), a tenth of which fail.
History bowl(int x, int y, const std::string& prefix = "") {
  Space space;
  space.add_range(prefix + "x", 1, 20)
      .add_range(prefix + "y", 1, 20)
      .add(prefix + "way", {"a", "b", "c"});
  History history;
  for (const Parameters& p : space.list(2000)) {
    const double time = 1 + std::hypot(p.get(prefix + "x") - x, p.get(prefix + "y") - y) / 5 +
                        (p.get<std::string>(prefix + "way") == "b" ? 0 : 1);
    history.push_back(
        {p, p.get(prefix + "x") + p.get(prefix + "y") > 31 ? std::nullopt : std::optional{time}});
  }
  return history;
}

std::vector<double> times_asked(const Replay& run) {
  std::vector<double> times;
  for (const Observation& result : run.asked) times.push_back(result.time_us.value_or(0));
  return times;
}

double mean_fraction(const History& recorded, SearchOptions options, std::size_t group = 1) {
  double total = 0;
  for (options.seed = 0; options.seed < 3; ++options.seed)
    total += replay(recorded, options, group).fraction;
  return total / 3;
}

TEST(Search, EachSearcherCoversASpaceOnceInAnyGroups) {
  History recorded = bowl(1, 5);
  recorded.resize(45);
  for (const auto searcher : {model_search, random_search, exhaustive_search}) {
    for (const std::size_t group : {1U, 7U, 100U}) {
      const Replay run = replay(recorded, {.searcher = searcher}, group);
      std::set<std::string> different;
      for (const Observation& result : run.asked) different.insert(result.parameters.text());
      EXPECT_EQ(different.size(), 45U);
      EXPECT_EQ(run.asked.size(), 45U);
      EXPECT_EQ(run.fraction, 1);
      EXPECT_EQ(run.stop_reason, StopReason::Exhausted);
    }
  }
}

TEST(Search, TheModelBeatsChanceAloneAndInGroups) {
  const History recorded = bowl(7, 13);
  EXPECT_LT(mean_fraction(recorded, {.searcher = random_search, .stop = {.trials = 32}}), 0.85);
  EXPECT_GT(mean_fraction(recorded, {.stop = {.trials = 32}}), 0.9);
  EXPECT_GT(mean_fraction(recorded, {.stop = {.trials = 40}}, 8), 0.85);
}

TEST(Search, ASeedRepeatsAndNamesDoNotMatter) {
  const auto run = [](const std::string& prefix, std::uint64_t seed) {
    return times_asked(replay(bowl(7, 13, prefix), {.seed = seed, .stop = {.trials = 12}}));
  };
  EXPECT_EQ(run("", 1), run("block_size_", 1));
  EXPECT_NE(run("", 1), run("", 2));
}

TEST(Search, HistoryGivesAHeadStartEvenIfItIsPartial) {
  const History recorded = bowl(7, 13);
  const History partial = replay(bowl(8, 12), {.stop = {.trials = 30}}).asked;
  EXPECT_LT(mean_fraction(recorded, {.stop = {.trials = 5}}), 0.6);
  EXPECT_GT(mean_fraction(recorded, {.history = {bowl(8, 12), bowl(5, 13)}, .stop = {.trials = 5}}),
            0.8);
  EXPECT_GT(mean_fraction(recorded, {.history = {partial}, .stop = {.trials = 5}}), 0.7);
}

TEST(Search, MisleadingOrForeignHistoryIsOvercome) {
  EXPECT_GT(mean_fraction(bowl(3, 16), {.history = {bowl(19, 2), bowl(1, 1, "other_"), {}},
                                        .stop = {.trials = 50}}),
            0.85);
}

TEST(Search, EachLoneWinnerOfAnotherSizeIsTriedFirst) {
  Space space;
  space.add_range("x", 1, 1000).add("new", {1, 2});
  std::vector<History> winners;
  for (const int x : {10, 500, 77}) winners.push_back({{{{"x", x}, {"gone", 4}}, 1.0}});
  const std::vector<Parameters> proposals = model_search({space, 0, winners})->propose(3);
  EXPECT_TRUE(proposals ==
              (std::vector<Parameters>{
                  {{"x", 10}, {"new", 1}}, {{"x", 500}, {"new", 1}}, {{"x", 77}, {"new", 1}}}));
}

TEST(Search, EachStopRuleEndsIt) {
  History recorded;
  for (const int time : {9, 8, 7, 7, 7, 7, 7, 3, 2, 1})
    recorded.push_back({{{"i", recorded.size()}}, time});
  const auto stopped = [&](const StopRules& rules) {
    const Replay run = replay(recorded, {.searcher = exhaustive_search, .stop = rules});
    return std::pair{run.asked.size(), std::string{to_string(run.stop_reason)}};
  };
  using ::testing::Pair;
  EXPECT_THAT(stopped({.trials = 4}), Pair(4, "trials"));
  EXPECT_THAT(stopped({.trials = 9, .fraction = 0.3}), Pair(3, "fraction"));
  EXPECT_THAT(stopped({.target_us = 3}), Pair(8, "target"));
  EXPECT_THAT(stopped({.trials_without_progress = 2}), Pair(5, "no_progress"));
  EXPECT_THAT(stopped({.interrupted = [asked = 0]() mutable { return ++asked > 2; }}),
              Pair(2, "interrupted"));
  EXPECT_EQ(replay(bowl(1, 1), {.searcher = random_search}).asked.size(), 200U);
  for (const StopRules& rules :
       {StopRules{.trials = 0}, StopRules{.fraction = 1.5}, StopRules{.target_us = -1}}) {
    EXPECT_THAT(thrown<ArgumentError>([&] { return stopped(rules); }), says("the stop rule"));
  }
}

/// Proposes what it is given, and notes what it is told.
class Scripted final : public ISearcher {
 public:
  Scripted(std::vector<int> script, std::vector<double>& told)
      : script_(std::move(script)), told_(told) {}

  std::vector<Parameters> propose(std::size_t /*most*/) override {
    if (next_ == script_.size()) return {};
    return {Parameters{{"i", script_[next_++]}}};
  }
  void observe(const Observation& result) override { told_.push_back(result.time_us.value_or(-1)); }

 private:
  std::vector<int> script_;
  std::size_t next_ = 0;
  std::vector<double>& told_;
};

TEST(Search, AUsersSearcherSeesOnlyWhatItAsksForAndRepeatsAreFree) {
  const History recorded{
      {{{"i", 0}}, 8.0}, {{{"i", 1}}, std::nullopt}, {{{"i", 2}}, 2.0}, {{{"i", 3}}, 4.0}};
  std::vector<double> told;
  const auto run = [&](const std::vector<int>& script) {
    const auto make = [&](const SearchStart& /*start*/) {
      return std::make_unique<Scripted>(script, told);
    };
    return replay(recorded, {.searcher = make, .stop = {.trials = 3}});
  };
  EXPECT_EQ(run({0, 0, 1, 3, 2}).fraction, 0.5);
  EXPECT_THAT(told, ElementsAre(8, 8, -1, 4));
  EXPECT_THAT(thrown<ArgumentError>([&] { return run({7}); }), says("i=7", "not in the space"));
}

}  // namespace
}  // namespace launchfit::test
