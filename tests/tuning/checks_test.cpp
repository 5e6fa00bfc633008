#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/tuning/simulated_backend.hpp"
#include "tuning/check/comparison.hpp"

namespace launchfit::test {
namespace {

/// Each way is a piece of host code that stands for a kernel. Later ones are faster.
class Checks : public WithSimulatedBackend {
 protected:
  std::vector<std::string> statuses(const std::vector<std::function<void()>>& ways) {
    problem.space = Space{}.add_range("way", 0, std::ssize(ways) - 1);
    problem.launch = [&](const Variant& variant, CUstream_st* /*stream*/) {
      const auto way = variant.parameters.get<std::size_t>("way");
      backends.spend(1000 - 20.0 * static_cast<double>(way));
      ways.at(way)();
    };
    tuning.search.searcher = exhaustive_search;
    result = run();
    std::vector<std::string> words;
    words.reserve(result.trials.size());
    for (const Trial& trial : result.trials) words.emplace_back(to_string(trial.status));
    return words;
  }

  std::function<void()> fills(std::size_t count, float value) {
    return [=, this] { std::fill_n(output.begin(), count, value); };
  }

  std::vector<float> output = std::vector<float>(8, 5);
  const std::vector<float> ones = std::vector<float>(8, 1);
  TuningResult result;
};

TEST_F(Checks, AFastCandidateThatWritesHalfItsOutputLosesAgainstEveryKindOfReference) {
  const fs::path file = folder.write("ones.bin", {reinterpret_cast<const char*>(ones.data()), 32});
  for (const Check& check :
       {Check::values(output.data(), ones), Check::file(output.data(), 8, file),
        Check::cpu(output.data(), 8, [] { return std::vector<double>(8, 1); }),
        Check::configuration(output.data(), 8, {{"way", 0}})}) {
    problem.checks = {check};
    EXPECT_THAT(statuses({fills(8, 1), fills(4, 1), [] {}}),
                ElementsAre("measured", "wrong", "wrong"));
    EXPECT_EQ(result.winner, 0U);
    EXPECT_THAT(result.summary(), says("2 wrong", "outputs checked"));
    EXPECT_THAT(result.trials[1].message, says("4 of 8 elements", "element 4"));
    EXPECT_EQ(output, std::vector<float>(8, 5));
  }
}

TEST_F(Checks, WithNoneTheResultSaysSo) {
  statuses({fills(8, 1), fills(4, 1)});
  EXPECT_FALSE(result.checked);
  EXPECT_FALSE(result.best().error);
  EXPECT_THAT(result.summary(), says("way=1", "NOT checked"));
}

TEST_F(Checks, UnwrittenIntegersFailWhateverIsExpected) {
  std::vector<int> labels(3);
  for (const int expected : {-1, 0, std::numeric_limits<int>::max()}) {
    problem.checks = {Check::values(labels.data(), std::vector(3, expected), {.absolute = 1000})};
    EXPECT_THAT(statuses({[&] {
                            labels = {expected, expected, expected};
                          },
                          [&] { labels[0] = labels[1] = expected; }}),
                ElementsAre("measured", "wrong"));
  }
}

TEST_F(Checks, InPlaceBuffersAreRestoredForEachCandidateAndAtTheEnd) {
  const auto add_one = [&] { std::ranges::for_each(output, [](float& x) { x += 1; }); };
  problem.in_place = {{output.data(), 8}};
  problem.checks = {Check::values(output.data(), std::vector<float>(8, 6))};
  EXPECT_THAT(statuses({add_one, add_one, [] {}}), ElementsAre("measured", "measured", "wrong"));
  EXPECT_EQ(output, std::vector<float>(8, 5));
}

TEST_F(Checks, NoCandidateLivesOffAnothersScratch) {
  float partial = 0;
  const auto second_stage = [&] { std::ranges::fill(output, partial); };
  problem.checks = {Check::values(output.data(), ones)};
  problem.scratch = {{&partial, 1}};
  EXPECT_THAT(statuses({[&] { partial = 1, second_stage(); }, second_stage}),
              ElementsAre("measured", "wrong"));
}

TEST_F(Checks, OneThatIsRightOnlyTheFirstTimeCannotWin) {
  float count = 0;
  problem.checks = {Check::values(output.data(), ones)};
  EXPECT_THAT(statuses({fills(8, 1), [&] { std::ranges::fill(output, ++count); }}),
              ElementsAre("measured", "wrong"));
  EXPECT_EQ(result.winner, 0U);
}

TEST_F(Checks, TighteningTheBoundChangesTheWinnerAndErrorsAreRecorded) {
  for (const auto& [bound, winner] : {std::pair{0.3, 2U}, {0.2, 1U}, {0.1, 0U}}) {
    problem.checks = {Check::values(output.data(), ones, {.norm = bound})};
    statuses({fills(8, 1), fills(8, 1.125), fills(8, 1.25)});
    EXPECT_EQ(result.winner, winner);
    EXPECT_EQ(result.trials[2].error, 0.25);
  }
}

TEST_F(Checks, FailuresAreStatusesAndWithNoWinnerTheErrorSaysWhy) {
  problem.checks = {Check::values(output.data(), ones)};
  const auto fails_later = [&, runs = 0]() mutable {
    fills(8, 1)();
    if (++runs > 4) throw detail::CandidateFailure("too many resources");
  };
  EXPECT_THAT(statuses({[] { throw std::bad_alloc{}; }, fails_later, fills(8, 2)}),
              ElementsAre("failed", "failed", "wrong"));
  EXPECT_THAT(thrown<TuningError>([&] { return result.best(); }),
              says("none of 3", "2 failed", "bad_alloc", "1 wrong", "is 2, not 1"));
}

TEST_F(Checks, ALostDeviceEndsTheTuningWithTheBestBeforeIt) {
  tuning.timing.group = 1;
  EXPECT_THAT(
      statuses({[] {}, [] {}, [] { throw detail::DeviceLost("illegal address"); }, [] { FAIL(); }}),
      ElementsAre("measured", "measured", "failed"));
  EXPECT_EQ(result.stop_reason, StopReason::DeviceLost);
  EXPECT_EQ(result.winner, 1U);
}

TEST_F(Checks, AMistakeInTheProblemThrowsAndTheBuffersArePutBack) {
  const auto fault = [&](const Check& check, const std::function<void()>& way) {
    problem.checks = {check};
    std::string message = thrown<Error>([&] { return statuses({way}); });
    EXPECT_EQ(output, std::vector<float>(8, 5));
    return message;
  };
  float* const data = output.data();
  EXPECT_THAT(fault(Check::values(data, ones), [] { return Parameters{}.get("typo"); }),
              says("\"typo\""));
  EXPECT_THAT(fault(Check::configuration(data, 8, {{"way", 0}}), fills(7, 1)),
              says("reference itself", "element 7"));
  EXPECT_THAT(fault(Check::cpu(data, 8, [] { return std::vector<float>(7); }), fills(8, 1)),
              says("7 values"));
  EXPECT_THAT(fault(Check::file(data, 8, folder.write("short.bin", "abc")), fills(8, 1)),
              says("short.bin", "3 bytes"));
  EXPECT_THAT(fault(Check::values(data, std::vector<float>{}), fills(8, 1)), says("null or empty"));
  EXPECT_THAT(fault(Check::values(data, ones, {.relative = std::nan("")}), fills(8, 1)),
              says("tolerance"));
}

template <typename T>
bool passes(std::vector<T> output, std::vector<T> expected, const Tolerance& tolerance = {}) {
  return !compare(detail::host_array<T>(std::move(output)),
                  detail::host_array<T>(std::move(expected)), tolerance)
              .fault;
}

TEST(Comparison, EachToleranceMeansWhatItSays) {
  EXPECT_FALSE(passes<double>({1, 100.5}, {1, 100}));
  EXPECT_TRUE(passes<double>({1.5, 100.5}, {1, 100}, {.absolute = 0.5}));
  EXPECT_FALSE(passes<double>({1.5, 100.5}, {1, 100}, {.relative = 0.01}));
  EXPECT_TRUE(passes<double>({1.005, 100.5}, {1, 100}, {.relative = 0.01}));
  EXPECT_TRUE(passes<double>({1.5, 100.5}, {1, 100}, {.norm = 0.01}));
  EXPECT_FALSE(passes<double>({1.5, 100.5}, {1, 100}, {.absolute = 0.1, .norm = 0.01}));
  EXPECT_FALSE(passes<double>({1.5, 100.5}, {1, 100}, {.absolute = 1, .norm = 0.001}));
  EXPECT_FALSE(passes<double>({2e200}, {1e200}, {.norm = 0.5}));
  EXPECT_FALSE(passes<std::int64_t>({(1LL << 62) + 1}, {1LL << 62}));
  EXPECT_FALSE(passes<std::int8_t>({-128}, {127}, {.absolute = 254}));
}

TEST(Comparison, NanNeverPassesAndInfinityOnlyAsItself) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const Tolerance& tolerance :
       {Tolerance{1e300, 0, 0}, Tolerance{0, 1e300, 0}, Tolerance{0, 0, 1e300}}) {
    EXPECT_FALSE(passes<double>({std::nan(""), 1}, {1, 1}, tolerance));
    EXPECT_FALSE(passes<double>({std::nan("")}, {std::nan("")}, tolerance));
    EXPECT_FALSE(passes<double>({1}, {infinity}, tolerance));
    EXPECT_FALSE(passes<double>({infinity}, {1e300}, tolerance));
    EXPECT_TRUE(passes<double>({infinity}, {infinity}, tolerance));
  }
}

}  // namespace
}  // namespace launchfit::test
