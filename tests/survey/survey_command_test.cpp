#include "tests/tools/command.hpp"

namespace launchfit::test {
namespace {

class SurveyCommand : public WithCommand {
 protected:
  SurveyCommand() { variables.push_back("TMPDIR=" + temporary.path().string()); }

  Folder temporary;
};

TEST_F(SurveyCommand, PassesOnTheProgramsWordsOutputAndStatus) {
  const Outcome outcome = run({"survey", "--", "sh", "-c",
                               R"(echo "$0" "$1"; echo complaint >&2; exit 7)", "-o", "[a, b]"});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "-o [a, b]\n");
  EXPECT_THAT(outcome.err, says("complaint", "sh exited with status 7"));
  EXPECT_THAT(temporary.names(), ::testing::IsEmpty());
  EXPECT_EQ(run({"survey", "--", "sh", "-c", "kill -9 $$"}).status, 137);
}

TEST_F(SurveyCommand, CapturesReplaysAndKeepsLaunchesOnTheStandInDriver) {
  const fs::path program = fs::path{LAUNCHFIT_COMMAND}.replace_filename("survey_stand_in");
  variables = {"LAUNCHFIT_CACHE_DIR=cache", "LD_LIBRARY_PATH=" LAUNCHFIT_STAND_IN_FOLDER};
  const Outcome outcome = run({"survey", "-o", "survey.json", "--keep", "kept", "--", program});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              says("last value 4002\n", "75.0%", "<<<8, 256>>>", "it can reach managed memory"));
  const nlohmann::json twice =
      nlohmann::json::parse(contents(folder / "survey.json"))["kernels"][0];
  EXPECT_EQ(twice["verdict"], "thread_per_item") << outcome.out;
  EXPECT_EQ(twice["launches"], 3);
  EXPECT_EQ(twice["blocks"].size(), 32U);
  EXPECT_EQ(twice["captures"], nlohmann::json({"kept/twice-1.json", "kept/twice-2.json"}));

  // Half of the work is wrong in the default configuration, which only the program's outputs can
  // show.
  folder.write("moody.cu", contents(data_file("moody.cu")));
  folder.write("p.yaml", R"(capture: kept/twice-1.json
source: moody.cu
kernel: twice
parameters: {mood: [4, 0], delay: 10}
block: 256
grid: 8
arguments: {y: {type: float, access: write}, x: {type: float, access: read}, n: {type: int}})");
  EXPECT_EQ(run_for_json({"tune", "p.yaml"})["best"]["parameters"]["mood"], 0);
}

TEST_F(SurveyCommand, SaysThatAProgramLaunchedNothing) {
  const Outcome outcome = run({"survey", "-o", "survey.json", "--", "true"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says("launched no kernel"));
  EXPECT_THAT(nlohmann::json::parse(contents(folder / "survey.json"))["kernels"],
              ::testing::IsEmpty());
  EXPECT_EQ(run({"survey", "-o", "survey.json", "--", "true"}).status, 1);
}

TEST_F(SurveyCommand, RefusesBadInputBeforeTheProgramRuns) {
  folder.write("sizes.json", "[]");
  folder.write("full/file", "");
  const auto refusal = [&](const char* flag, const char* value) {
    const Outcome outcome = run({"survey", flag, value, "--", "touch", "ran"});
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal("-o", "sizes.json"), says("sizes.json: exists and is no survey"));
  EXPECT_THAT(refusal("-o", "missing/survey.json"), says("its folder cannot be written"));
  EXPECT_THAT(refusal("--keep", "full"), says("full: is not an empty folder"));
  EXPECT_THAT(run({"survey"}).err, says("no program is named"));
  variables.emplace_back("CUDA_INJECTION64_PATH=profiler.so");
  EXPECT_THAT(refusal("--disk", "1"), says("a profiler"));
  EXPECT_FALSE(fs::exists(folder / "ran"));
}

TEST_F(SurveyCommand, AnInterruptEndsTheProgramAndLeavesNothing) {
  const Outcome outcome = run(
      {"survey", "--", "sh", "-c",
       R"(touch "$LAUNCHFIT_SURVEY_FOLDER/piece"; kill -INT $PPID; sleep 0.1; kill -INT $PPID; exec sleep 100)"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says("interrupted"));
  EXPECT_THAT(temporary.names(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace launchfit::test
