// Sequences of kernels, reference kernels and users' checks, on the stand-in driver.

#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

class Programs : public WithTuning {
 protected:
  void check_with(const std::string& script) {
    folder.write("check.sh", script);
    edit("access: write", "access: write, compare: {command: [sh, check.sh, '$(x) y']}");
  }
};

TEST_F(Programs, ASequenceIsTimedAndCheckedAsOne) {
  edit("kernel: twice\n", "");
  edit("block: 128", R"(kernels:
  - {kernel: twice, block: 128, arguments: [between, input, count]}
  - {kernel: twice, block: 64, grid: 16, arguments: [output, between, count]})");
  edit("access: write}",
       "access: write, reference: 4 * i + 4}\n  between: {type: float, size: count, access: "
       "scratch}");
  EXPECT_NEAR(run_for_json(tune_with({}))["best"]["time_us"], 20, 0.01);
  edit("grid: 16", "grid: 15");
  EXPECT_EQ(run_for_json(tune_with({}), 1)["fates"]["wrong"], 3);
  edit("[output, between, count]", "[output, count]");
  EXPECT_THAT(run(tune_with({})).err, says("p.yaml", "3 parameters and is given 2"));
  edit("[output, count]", "[outptu]");
  EXPECT_THAT(run(tune_with({})).err, says("p.yaml:", "did you mean output"));
}

TEST_F(Programs, AReferenceKernelOverrulesAWrongDefault) {
  add_moods("4, 0");
  folder.write("right.cu", "#undef mood\n#define mood 0\n#include \"moody.cu\"");
  edit("block:", "reference: {kernel: twice, source: right.cu, block: 32}\nblock:");
  const auto report = run_for_json(tune_with({}));
  EXPECT_EQ(report["best"]["parameters"]["delay"], 10);
  EXPECT_EQ(report["checked_against"], "reference");
  EXPECT_THAT(fate_of(4), says("wrong"));
  for (const auto& [mood, words] : {std::pair{"mood 5", "past the end"},
                                    {"mood 3", "does not compile"},
                                    {"mood 2", "raise --deadline"}}) {
    folder.write("right.cu",
                 "#undef mood\n#define " + std::string{mood} + "\n#include \"moody.cu\"");
    const Outcome outcome = run(tune_with({"--deadline", "2"}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says("reference kernel", words));
  }
}

TEST_F(Programs, ACommandJudgesOutputsOnceEach) {
  add_moods("0, 4");
  check_with(
      R"(echo "$1" >> calls; cp "$3" expected.npy; cmp -s "$2" "$3" || { echo not alike; exit 1; })");
  EXPECT_THAT(run(tune_with({})).out, says("output by its command"));
  EXPECT_THAT(fate_of(4), says("wrong", "not alike"));
  EXPECT_EQ(contents(folder / "calls"), "$(x) y\n$(x) y\n");
  folder.write("p.yaml", replaced(yaml_problem, "access: write",
                                  "access: write, reference: {file: expected.npy}"));
  EXPECT_EQ(run_for_json(tune_with({}))["fates"]["measured"], 3);
}

TEST_F(Programs, ACommandThatBreaksEndsTheRun) {
  check_with("echo no such module >&2; exit 3");
  const Outcome outcome = run(tune_with({}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says("p.yaml:", "status 3", "no such module"));
  folder.write("check.sh", "sleep 60");
  EXPECT_THAT(run(tune_with({"--deadline", "2"})).err,
              says("the command that checks", "raise --deadline"));
  folder.write("check.sh", "exit 1");
  EXPECT_EQ(run_for_json(tune_with({}), 1)["fates"]["wrong"], 3);
}

TEST_F(Programs, TypesThatWouldMakeACheckUnfairAreRefused) {
  const auto fault = [&] { return run(tune_with({"--compile-only", "--arch", "sm_90"})).err; };
  edit("mood: [0]", "mood: [0]\n  REAL: [half, float]");
  edit("input: {type: float", "input: {type: REAL");
  EXPECT_THAT(fault(), says("p.yaml:", "REAL", "list that type first"));
  edit("[half, float]", "[float, float4]");
  edit("type: REAL", "type: REAL, texture: {}");
  EXPECT_THAT(fault(), says("p.yaml:", "one width"));
}

TEST_F(Programs, TexturesThatCudaLacksAreRefusedWithNoGpu) {
  for (const auto& [texture, words] :
       {std::pair{"float, texture: {extents: [10, 10]}", "extents make 100"},
        {"double, texture: {}", "change its type"},
        {"int, texture: {extents: count, filter: linear}", "only real values"},
        {"float, texture: {extents: count, address: wrap}", "normalized: true"}}) {
    folder.write("p.yaml", replaced(yaml_problem, "input: {type: float",
                                    std::string{"input: {type: "} + texture));
    EXPECT_THAT(run(tune_with({"--compile-only", "--arch", "sm_90"})).err, says("p.yaml:", words));
  }
}

}  // namespace
}  // namespace launchfit::test
