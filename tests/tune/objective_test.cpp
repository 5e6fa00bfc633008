// Metrics, energy, several sizes and several GPUs, on the stand-in driver.

#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

class Objectives : public WithTuning {
 protected:
  void add(const std::string& keys) { edit("block:", keys + "\nblock:"); }
  std::vector<detail::TunedVariant> saved() {
    return detail::read_profile(folder / "sizes.json").at(0).variants;
  }
  int best_delay(const std::vector<std::string>& arguments) {
    return run_for_json(tune_with(arguments))["best"]["parameters"]["delay"];
  }
};

TEST_F(Objectives, AMetricIsReportedAndCanBeMaximisedOrMinimised) {
  add("metrics: {work/us: delay**2 / time_us, us/work: time_ms * 1e3 / delay**2, fixed: count}");
  const auto report = run_for_json(tune_with({"--results", "t4.json"}));
  EXPECT_NEAR(report["best"]["metrics"]["work/us"], 10, 1e-3);
  EXPECT_THAT(contents(folder / "t4.json"), says("\"name\":\"us/work\""));
  // Each winner replaces that of another objective, though it is slower.
  for (const char* const objective : {"work/us", "us/work"}) {
    EXPECT_EQ(best_delay({"--objective", objective}), 30);
    EXPECT_EQ(std::pair(saved().at(0).objective, saved().at(0).parameters.text()),
              std::pair(std::string{objective}, std::string{"delay=30,mood=0"}));
  }
  add("objective: work/us");
  EXPECT_THAT(run(tune_with({})).out,
              says("work/us", "best configurations", "The objective was work/us."));
  EXPECT_THAT(run({"profile", "show", "sizes.json"}).out, says("(for work/us)"));
  EXPECT_EQ(run_for_json(tune_with({"--objective", "time"}))["resumed"], 3);
  EXPECT_EQ(saved().at(0).objective, "");
  EXPECT_THAT(run(tune_with({"--objective", "fixed"})).err, says("neither rises nor falls"));
  EXPECT_THAT(run(tune_with({"--objective", "speed"})).err,
              says("--objective", "energy_delay", "us/work"));
}

TEST_F(Objectives, TheSameLaunchMayHaveAnotherCost) {
  edit("[30, 10, 20]", "[10]\n  WORK: [1, 100]");
  add("metrics: {rate: WORK / time_us, slack: 500 - time_us}");
  EXPECT_EQ(
      run_for_json(tune_with({"--objective", "rate", "-j", "1"}))["best"]["parameters"]["WORK"],
      100);
  EXPECT_NEAR(run_for_json(tune_with({"--objective", "slack"}))["best"]["metrics"]["slack"], 490,
              0.01);
}

TEST_F(Objectives, EnergyIsMeasuredOnlyForThoseThatCouldWin) {
  edit("[30, 10, 20]", "[10, 12, 90]");
  add("search: exhaustive\nmetrics: {watts: energy_j / time_s}");
  const auto report =
      run_for_json(tune_with({"--objective", "energy", "-j", "1", "--results", "t4.json"}));
  EXPECT_EQ(report["best"]["parameters"]["delay"], 12);
  EXPECT_GT(report["best"]["metrics"]["watts"], 0);
  EXPECT_EQ(saved().at(0).cost, report["best"]["energy_j"]);
  for (const auto& record : records())
    EXPECT_EQ(record.contains("energy_j"), record["parameters"]["delay"] != 90);
  const std::string text = run(tune_with({"--objective", "energy"})).out;
  const std::string front = text.substr(std::min(text.find("Pareto front"), text.size()));
  EXPECT_THAT(front, says("delay=10", "delay=12"));
  EXPECT_THAT(front, Not(says("delay=90")));
  EXPECT_THAT(run(tune_with({"--objective", "energy", "--cold"})).err,
              says("cannot be measured cold"));
  EXPECT_THAT(run(tune_with({"--objective", "energy_delay", "--device", "1"})).err,
              says("needs the GPU's energy", "Not Supported"));
}

TEST_F(Objectives, OneWinnerIsValidAtEverySizeAndSavedForEach) {
  add("constraints: [delay > 10 or count < 2000]");
  const auto report = run_for_json(tune_with({"--sizes", "3000,500"}));
  EXPECT_EQ(report["configurations"], 2);
  ASSERT_EQ(saved().size(), 2U);
  for (const detail::TunedVariant& variant : saved()) {
    EXPECT_EQ(variant.parameters.text() + " for " + variant.objective,
              "delay=20,mood=0 for time over 500, 3000");
    EXPECT_EQ(variant.time_us,
              report["best"]["time_us_by_size"][std::to_string(variant.size.x)].get<double>());
  }
  EXPECT_EQ(run_for_json(tune_with({"--sizes", "500,3000"}))["resumed"], 2);
  for (const char* const bad : {"5,0", "5x", "5y3", "1x2x3x4"})
    EXPECT_EQ(run(tune_with({"--sizes", bad})).status, 2) << bad;
}

TEST_F(Objectives, AConfigurationThatIsWrongAtOneSizeCannotWin) {
  add("max_grid: delay");
  EXPECT_EQ(best_delay({"--sizes", "500,2000"}), 20);
  EXPECT_THAT(contents(folder / "p.journal"), says("at the size 2000, "));
}

TEST_F(Objectives, AllGpusOfOneModelFindTheWinnerThatOneDoes) {
  edit("[30, 10, 20]", "range(40, 10, -3)");
  EXPECT_THAT(run(tune_with({"--device", "all", "--journal", "one"})).err,
              says("GPU 1 is left out"));
  const Parameters alone = saved().at(0).parameters;
  fs::remove(folder / "sizes.json");
  variables.emplace_back("STAND_IN_ALIKE=1");
  const Outcome outcome = run(tune_with({"--device", "all"}));
  EXPECT_THAT(outcome.err, says("measuring on 2 GPUs"));
  EXPECT_EQ(saved().at(0).parameters, alone);
  EXPECT_EQ(alone.text(), "delay=13,mood=0");
  for (const char* const bad : {"0,0", "0,", "every", "-1", ""})
    EXPECT_EQ(run(tune_with({"--device", bad})).status, 2) << bad;
}

}  // namespace
}  // namespace launchfit::test
