// Each test runs on the stand-in driver, and on a GPU where there is one.

#include <unistd.h>

#include <csignal>
#include <fstream>

#include "tests/support/waiting.hpp"
#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture a parameter.
class Isolation : public WithTuning, public ::testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) use_real_gpu();
  }

  pid_t start_tuning(const std::vector<std::string>& arguments) {
    std::vector<std::string> words{"env", "--chdir=" + folder.path().string()};
    words.insert(words.end(), variables.begin(), variables.end());
    words.emplace_back(LAUNCHFIT_COMMAND);
    for (const std::string& word : tune_with(arguments)) words.push_back(word);
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return start_child([&] {
      ::setpgid(0, 0);
      ::execvp("env", pointers.data());
    });
  }

  /// The living processes that work in this test's folder, and have `role` in their command line.
  std::vector<pid_t> workers(const std::string& role = "launchfit-worker") {
    std::vector<pid_t> found;
    for (const auto& process : fs::directory_iterator{"/proc"}) {
      std::string command;
      std::error_code gone;
      if (!fs::equivalent(process.path() / "cwd", folder.path(), gone)) continue;
      std::getline(std::ifstream{process.path() / "cmdline"}, command);
      if (command.find(role) != std::string::npos)
        found.push_back(std::stoi(process.path().filename()));
    }
    return found;
  }

  bool comes_to(std::size_t count) {
    return eventually([&] { return records().size() >= count; });
  }
};

TEST_P(Isolation, ABadCandidateCostsOnlyItself) {
  edit("mood: [0]\n  delay: [30, 10, 20]", "delay: [30, 10, 20]\n  mood: [0]");
  add_moods("0, 1, 2, 3, 4, 5, 6, 7");
  const auto report = run_for_json(tune_with({"--deadline", "1"}));
  EXPECT_THAT(fate_of(1), says("failed", "(700)"));
  EXPECT_THAT(fate_of(2), says("timed_out", "still running after 1 s"));
  EXPECT_THAT(fate_of(3), says("not_compiled", "this mood does not compile"));
  EXPECT_THAT(fate_of(4), says("wrong", "501 of 1001", "element 500", "not 1002"));
  EXPECT_THAT(fate_of(5), says("failed", "past the end of \"output\""));
  EXPECT_THAT(fate_of(6), says("failed", "into the input \"input\""));
  EXPECT_THAT(fate_of(7), says("failed"));
  EXPECT_EQ(report["fates"]["measured"], 3);
  EXPECT_EQ(report["best"]["parameters"], (nlohmann::json{{"delay", 10}, {"mood", 0}}));
  EXPECT_NEAR(report["best"]["time_us"].get<double>(), 11, 2);
  EXPECT_THAT(workers(), IsEmpty());
}

TEST_P(Isolation, AKilledRunLeavesNoWorkerAndRepeatsNothing) {
  add_moods("0, 4, 2, 1");
  const pid_t first_run = start_tuning({"--deadline", "100", "--jobs", "1"});
  ASSERT_TRUE(comes_to(4));
  EXPECT_THAT(run(tune_with({})).err, says("p.journal: is in use"));
  EXPECT_THAT(workers(), Not(IsEmpty()));
  ::kill(first_run, SIGKILL);
  EXPECT_EQ(wait_for(first_run), 128 + SIGKILL);
  EXPECT_TRUE(eventually([&] { return workers().empty(); }));

  const std::vector<nlohmann::json> before = records();
  fs::remove(folder / "loaded");
  const auto report = run_for_json(tune_with({"--deadline", "1"}));
  EXPECT_EQ(report["resumed"], 4);
  EXPECT_EQ(report["configurations"], 6);
  EXPECT_EQ(report["best"]["parameters"]["delay"], 10);
  const std::vector<nlohmann::json> after = records();
  ASSERT_EQ(after.size(), 6U);
  EXPECT_TRUE(std::equal(before.begin(), before.end(), after.begin()));
  // Of what was finished, only the reference and the leader run again, as yardsticks.
  if (!GetParam()) {
    EXPECT_THAT(contents(folder / "loaded"),
                ::testing::AllOf(Not(says("4 30")), Not(says("0 20"))));
  }

  const std::string journal = contents(folder / "p.journal");
  EXPECT_EQ(run_for_json(tune_with({"--deadline", "1"}))["best"], report["best"]);
  EXPECT_EQ(contents(folder / "p.journal"), journal);
}

TEST_P(Isolation, ASignalToTheWholeJobSavesTheBestSoFarAndBlamesNobody) {
  add_moods("0, 2");
  const pid_t job = start_tuning({"--deadline", "100", "--jobs", "1"});
  ASSERT_TRUE(comes_to(3));
  ::kill(-job, SIGTERM);
  EXPECT_EQ(wait_for(job), 1);
  EXPECT_THAT(workers(), IsEmpty());
  EXPECT_EQ(fate_of(2), "not tried");
  EXPECT_THAT(contents(folder / "sizes.json"), says("\"delay\": 10", "interrupted"));
}

TEST_P(Isolation, AStuckCompileHoldsUpNothingAndItsCrashCostsOnlyItself) {
  edit("mood: [0]\n  delay: [30, 10, 20]", "delay: [30, 10, 20]\n  mood: [0]");
  add_moods("0, 8");
  const pid_t job = start_tuning({"--jobs", "2"});
  ASSERT_TRUE(comes_to(3));
  // A kill from outside is excused once.
  const std::vector<pid_t> killed = workers("compile");
  for (const pid_t compiler : killed) ::kill(compiler, SIGKILL);
  std::vector<pid_t> retrying;
  ASSERT_TRUE(eventually([&] {
    retrying = workers("compile");
    return !retrying.empty() && std::ranges::find_first_of(retrying, killed) == retrying.end();
  }));
  EXPECT_EQ(fate_of(8), "not tried");
  for (const pid_t compiler : retrying) ::kill(compiler, SIGKILL);
  EXPECT_EQ(wait_for(job), 0);
  EXPECT_THAT(fate_of(8), says("not_compiled", "the compiler was ended by signal 9"));
}

TEST_P(Isolation, WhereTheDefaultFailsTheFirstSoundOneStandsIn) {
  add_moods("1, 6, 4, 0");
  const Outcome outcome = run(tune_with({"--jobs", "1"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, says("a default configuration that failed", "mood=0,delay=30"));
  EXPECT_THAT(fate_of(6), says("failed", "into the input"));
  EXPECT_THAT(fate_of(4), says("wrong", "cannot stand in"));
}

TEST_P(Isolation, AReferenceOverrulesTheDefaultWithinItsTolerance) {
  add_moods("4, 0");
  edit("[30, 10, 20]", "[30]");
  edit("access: write", "access: write, reference: 2 * i + 2.5, tolerance: {absolute: 0.6}");
  EXPECT_EQ(run_for_json(tune_with({}))["checked_against"], "reference");
  EXPECT_THAT(fate_of(4), says("wrong"));
  edit("absolute: 0.6", "total: 500");
  const Outcome outcome = run(tune_with({}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says("sum to 500, over the bound", "no configuration ran"));
}

TEST_P(Isolation, AnInputThatTheDefaultWritesIsRestoredBeforeEachLaunch) {
  edit("mood: [0]", "mood: [6]");
  const Outcome outcome = run(tune_with({}));
  EXPECT_THAT(outcome.err, says("p.yaml:10: input: is marked as only read"));
  EXPECT_THAT(outcome.out, says("3  measured"));
}

TEST_P(Isolation, EveryTimedLaunchFindsVariablesAndOutputsAsTheCheckedOneDid) {
  use_stateful_kernel();
  edit("mood: [0]\n  delay: [30, 10, 20]", "delay: [30, 20]\n  mood: [0]");
  add_moods("0, 9, 10, 11, 13");
  edit("access: write", "access: write, fill: 0");
  const Outcome outcome = run(tune_with({}));
  EXPECT_THAT(outcome.err, says("output: is marked as only written"));
  EXPECT_THAT(outcome.out, says("6  measured"));
  for (const nlohmann::json& record : records())
    EXPECT_GE(record["time_us"].get<double>(), record["parameters"]["delay"].get<double>() - 1)
        << record;
}

INSTANTIATE_TEST_SUITE_P(StandIn, Isolation, ::testing::Values(false));
INSTANTIATE_TEST_SUITE_P(Gpu, Isolation, ::testing::Values(true));

}  // namespace
}  // namespace launchfit::test
