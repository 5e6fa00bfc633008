// What `launchfit tune` times, and what its budgets cover.

#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

using TuneTiming = WithTuning;

TEST_F(TuneTiming, RestoringAnArrayIsNotTimed) {
  edit("access: write", "access: read_write, fill: 0");
  EXPECT_NEAR(run_for_json(tune_with({}))["best"]["time_us"].get<double>(), 10, 1e-3);
}

TEST_F(TuneTiming, AColdRunFlushesOutsideTheTimeAndSharesNothingWithAWarmOne) {
  EXPECT_THAT(run(tune_with({})).out, says("inside a CUDA graph, warm"));
  const auto cold = run_for_json(tune_with({"--cold"}));
  EXPECT_EQ(cold["resumed"], 0);
  EXPECT_NEAR(cold["best"]["time_us"].get<double>(), 17, 1e-3);
  EXPECT_THAT(run(tune_with({"--cold"})).out, says("inside a CUDA graph, cold"));
  EXPECT_THAT(contents(folder / "sizes.json"), says(R"("cold_cache": true)"));
  EXPECT_THAT(run({"profile", "show", folder / "sizes.json"}).out, says("17 cold"));
}

TEST_F(TuneTiming, ThrottledSamplesAreDiscardedAndALastingThrottleIsNamed) {
  edit("[30, 10, 20]", "[10]");
  variables.emplace_back("STAND_IN_THROTTLE=2");
  EXPECT_THAT(run(tune_with({})).err, Not(says("throttled")));
  const std::vector<double> times = records().front()["times_us"];
  EXPECT_EQ(times.size(), 6U);
  for (const double time_us : times) EXPECT_NEAR(time_us, 10, 1e-3);

  variables.back() = "STAND_IN_THROTTLE=1000000";
  const Outcome outcome = run(tune_with({"--journal", "other"}));
  EXPECT_THAT(outcome.err + outcome.out, says("throttled clock", "20 us"));
}

TEST_F(TuneTiming, ATimeBudgetCoversTheFinal) {
  // With no budget, the final of these would take 15 s.
  edit("[30, 10, 20]", "range(45000, 45008)");
  variables.emplace_back("STAND_IN_TAKES_TIME=1");
  const auto report = run_for_json(tune_with({"--time", "2"}));
  EXPECT_EQ(report["stop_reason"], "time");
  EXPECT_FALSE(report["best"].is_null());
  EXPECT_LT(std::ranges::count(contents(folder / "loaded"), '\n'), 12) << "not all eight ran twice";
}

TEST_F(TuneTiming, ATimeBudgetEndsCompilesThatNeverWould) {
  const std::vector<std::string> limits{"--time", "0.5", "--compile-deadline", "100000"};
  edit("mood: [0]", "mood: [8]");
  std::vector<std::string> compiling = limits;
  compiling.insert(compiling.end(), {"--compile-only", "--arch", "sm_90"});
  EXPECT_EQ(run_for_json(tune_with(compiling), 1)["compiled"], 0);
  const Outcome outcome = run(tune_with(limits));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says("the time budget ended before"));
}

TEST_F(TuneTiming, NothingMoreIsLaunchedOnceTimeIsUpThoughAllHaveFailed) {
  edit("mood: [0]", "mood: [2]");
  EXPECT_EQ(
      run_for_json(tune_with({"--time", "0.5", "--deadline", "0.6"}), 1)["fates"]["timed_out"], 1);
}

TEST_F(TuneTiming, BlocksThatNoDeviceCanLaunchCostNoBudget) {
  edit("[30, 10, 20]", "range(30, 0, -1)");
  edit("block: 128", "block: 128 if delay % 3 == 0 else 2048");
  const std::vector<std::string> flags{"--search", "exhaustive", "--budget", "4"};
  for (int again = 0; again < 2; ++again) {
    const auto fates = run_for_json(tune_with(flags))["fates"];
    EXPECT_EQ(std::pair(fates["measured"].get<int>(), fates["illegal"].get<int>()),
              std::pair(4, 6));
  }
}

TEST_F(TuneTiming, HistoryLeadsFromTheFirstBatchAtAnyNumberOfJobs) {
  edit("[30, 10, 20]", "range(96, 0, -1)");
  nlohmann::json results = nlohmann::json::array();
  for (int delay = 1; delay <= 96; ++delay) {
    results.push_back({{"configuration", {{"delay", delay}}},
                       {"invalidity", "correct"},
                       {"times", {{"runtimes", nlohmann::json::array({delay})}}}});
  }
  folder.write("h.json", nlohmann::json{{"results", results}}.dump());
  for (const char* jobs : {"1", "16"}) {
    fs::remove(folder / "p.journal");
    ASSERT_EQ(run(tune_with({"--history", "h.json", "--budget", "12", "-j", jobs})).status, 0);
    std::vector<int> ranks;
    for (const nlohmann::json& record : records()) ranks.push_back(record["parameters"]["delay"]);
    std::ranges::sort(ranks);
    EXPECT_LE(ranks.at(6), 12) << jobs;
  }
}

TEST_F(TuneTiming, ResultsSayWhereTheTimeWent) {
  ASSERT_EQ(run(tune_with({"--results", "r.json"})).status, 0);
  const auto times = nlohmann::json::parse(contents(folder / "r.json"))["results"][2]["times"];
  for (const char* key : {"compilation", "framework", "search_algorithm", "validation"})
    EXPECT_GT(times[key].get<double>(), 0) << key;
}

}  // namespace
}  // namespace launchfit::test
