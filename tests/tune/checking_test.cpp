// What `launchfit tune` checks, what it refuses to save, and what it says of that.

#include "tests/support/npy.hpp"
#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

using Checking = WithTuning;

TEST_F(Checking, NothingIsSavedWhereMostContradictTheDefault) {
  edit("mood: [0]", "mood: [4, 0]");
  edit("block:", "constraints: [mood == 0 or delay == 30]\nblock:");
  edit("access: write", "access: write, fill: 0");
  for (int again = 0; again < 2; ++again) {
    const Outcome outcome = run(tune_with({}));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, says("3 of the 4 that ran", "mood=4,delay=30", "a reference",
                                  "compare: sum", "--no-check"));
    EXPECT_FALSE(fs::exists(folder / "sizes.json"));
  }
  edit("fill: 0", "fill: 0, reference: 2 * i + 2");
  EXPECT_EQ(run_for_json(tune_with({}))["fates"]["measured"], 3);
}

TEST_F(Checking, AnOutputThatWasNotMarkedIsCheckedAgainstTheDefaultAndSaidToBe) {
  edit("access: write", "fill: 0");
  for (int again = 0; again < 2; ++again)
    EXPECT_EQ(run_for_json(tune_with({}))["checked_against"], "default");
  EXPECT_THAT(contents(folder / "sizes.json"), says(R"("checked_against": {"output": "default"})"));

  edit("mood: [0]", "mood: [4, 0]");
  edit("block:", "constraints: [mood == 0 or delay == 30]\nblock:");
  EXPECT_THAT(run(tune_with({})).err, says("most configurations contradict the default"));
}

TEST_F(Checking, TheReportAndTheProfileNameEachOutputsCheck) {
  edit("mood: [0]", "mood: [6]");
  edit("access: write", "access: write, reference: 2 * i + 2");
  EXPECT_THAT(run(tune_with({})).out, says("references: output.", "NOT checked: input."));
  EXPECT_THAT(contents(folder / "sizes.json"),
              says(R"({"input": "nothing", "output": "reference"})"));
}

TEST_F(Checking, AKernelThatStopsWorkingOnceItHasBeenCheckedIsNotSaved) {
  use_stateful_kernel();
  edit("mood: [0]", "mood: [12]");
  const Outcome outcome = run(tune_with({}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(fate_of(12), says("wrong", "timed launches did other work"));
  EXPECT_FALSE(fs::exists(folder / "sizes.json"));
}

TEST_F(Checking, FailuresAfterTimingSayNothingAgainstTheDefault) {
  use_stateful_kernel();
  edit("mood: [0]", "mood: [0, 12]");
  edit("block:", "constraints: [mood == 12 or delay == 30]\nblock:");
  EXPECT_EQ(run_for_json(tune_with({}))["fates"]["wrong"], 3);
}

class EarlierRelease : public WithTuning {
 protected:
  /// Tunes, and takes from the journal and the profile what earlier releases did not write.
  void tune_as_then(const std::function<void(nlohmann::json&)>& change = [](auto& /*line*/) {}) {
    ASSERT_EQ(run(tune_with({})).status, 0);
    std::istringstream lines{contents(folder / "p.journal")};
    std::string text;
    for (std::string line; std::getline(lines, line);) {
      auto record = nlohmann::json::parse(line);
      record.erase("check_s");
      if (record.contains("fate")) change(record);
      text += record.dump() + "\n";
    }
    folder.write("p.journal", text);
    edit(R"("checked_against": {"output": "default"},)", "", "sizes.json");
  }
};

TEST_F(EarlierRelease, ItsWinnerIsCheckedAgainWhateverTheBudget) {
  tune_as_then();
  folder.write("fault_at_10", "");
  EXPECT_EQ(run_for_json(tune_with({"--time", "0.001"}))["best"]["parameters"]["delay"], 20);
}

TEST_F(EarlierRelease, TimesThatProveFalseAreNotUsed) {
  tune_as_then([](nlohmann::json& record) { record["time_us"] = record["score_us"] = 1; });
  const Outcome outcome = run(tune_with({}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              says("p.journal: an earlier release recorded 1 us", "delete the journal"));
}

TEST_F(EarlierRelease, ItsEntryInAProfileIsTriedAgain) {
  edit("[30, 10, 20]", "[30, 20, 25, 10]");
  tune_as_then();
  fs::remove(folder / "p.journal");
  folder.write("fault_at_10", "");
  ASSERT_EQ(run(tune_with({"--search", "exhaustive", "--budget", "3"})).status, 0);
  EXPECT_THAT(contents(folder / "sizes.json"), says("\"delay\": 20"));
}

TEST_F(Checking, AVariableIsFoundHoweverItIsDeclaredAndAMissingOneIsAnError) {
  use_stateful_kernel();
  folder.write("p.yaml", std::string{yaml_problem} +
                             "  launches: {type: uint64, size: 1, fill: 5, memory: device}\n");
  edit("mood: [0]", "mood: [9]");
  edit("access: write", "access: write, reference: 2 * i + 2");
  EXPECT_THAT(run(tune_with({})).out, says("gave a wrong result")) << "it works only from 0";
  edit("launches: {type: uint64, size: 1, fill: 5",
       "tally::launches: {type: uint64, size: 1, access: read_write, reference: 1, fill: 0");
  EXPECT_EQ(run_for_json(tune_with({}))["outputs"]["tally::launches"], "reference");

  edit("tally::launches", "lunches");
  edit("namespace tally", "#include <cooperative_groups.h>\nnamespace tally", "moody.cu");
  for (const auto& flags : {std::vector<std::string>{}, {"--compile-only", "--arch", "sm_90"}}) {
    const Outcome outcome = run(tune_with(flags));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says("p.yaml:12: lunches", "no __constant__ or __device__ variable",
                                  "(it has script, tally::launches)"));
  }
}

TEST_F(Checking, AVariableThatOnlySomeConfigurationsHaveIsNoError) {
  use_stateful_kernel();
  edit("namespace tally {",
       "#if delay == 10\n__constant__ float gains[2], offset;\n#endif\n// __constant__ float "
       "gone;\nnamespace tally {",
       "moody.cu");
  folder.write("p.yaml", std::string{yaml_problem} +
                             "  offset: {type: float, size: 1, fill: 5, memory: constant}\n");
  const std::vector<std::string> compiling = tune_with({"--compile-only", "--arch", "sm_90"});
  EXPECT_EQ(run(compiling).status, 0);
  edit("offset:", "gone:");
  EXPECT_EQ(run(compiling).status, 2);
}

TEST_F(Checking, AParameterThatTheSourceOverridesGetsOneWarningFromTheCacheToo) {
  for (const char* lines : {"#define delay 20\n", "#undef delay\n#define delay 20\n"}) {
    folder.write("moody.cu", lines + contents(data_file("moody.cu")));
    for (int again = 0; again < 2; ++again) {
      const Outcome outcome = run(tune_with({"--compile-only", "--arch", "sm_90"}));
      EXPECT_THAT(outcome.err, says("moody.cu: the parameter \"delay\" is defined again"));
      EXPECT_EQ(outcome.err.find("defined again"), outcome.err.rfind("defined again"));
    }
  }
  folder.write("moody.cu", "#ifndef delay\n#define delay 20\n#endif\n" +
                               contents(data_file("moody.cu")) + "#undef delay");
  EXPECT_THAT(run(tune_with({"--compile-only", "--arch", "sm_90"})).err, Not(says("warning")));
}

TEST_F(Checking, TheCHeadersDefineWhatKernelsUse) {
  folder.write("moody.cu", R"(#include <cuda.h>
    #include <cuda_runtime.h>
    #include <cfloat>
    #include <climits>
    #include <cmath>
    #include <cstddef>
    #include <cstdint>
    #include <cstdio>
    #include <cstdlib>
    #if CUDA_VERSION < 12040 || CUDART_VERSION != CUDA_VERSION
    #error the wrong branch
    #endif
    static_assert(SIZE_MAX == ~std::size_t{0} && UINT16_MAX == std::uint_least16_t(-1) && INT8_MIN == -128 &&
                  INT64_MAX == LLONG_MAX && UINT32_MAX == UINT_MAX && INT32_MIN == INT_MIN && CHAR_BIT == 8 &&
                  SHRT_MAX == 32767 && UINT64_C(1) << 40 > 0 && sizeof(uintptr_t) == 8 && sizeof(CUtensorMap) == 128);
    #include <cuda/std/limits>
    #include <cuda_fp16.h>
    using Float = cuda::std::numeric_limits<float>;
    using Double = cuda::std::numeric_limits<double>;
    static_assert(FLT_MAX == Float::max() && FLT_MIN == Float::min() && FLT_EPSILON == Float::epsilon() &&
                  FLT_MANT_DIG == Float::digits && FLT_MIN_EXP == Float::min_exponent);
    static_assert(DBL_MAX == Double::max() && DBL_MIN == Double::min() && DBL_EPSILON == Double::epsilon());
    __global__ void twice(float* out, float*, int) { *out = std::log1p(std::erfcf(*out)) + M_SQRT2 + HUGE_VALF; })");
  const Outcome outcome = run(tune_with({"--compile-only", "--arch", "sm_90"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Checking, AnArchitectureThatCannotBeHadGetsTheRightRemedy) {
  edit("block:", "options: [-arch=sm_90a, -O1]\nblock:");
  const Outcome older = run(tune_with({"--compile-only", "--arch", "sm_80"}));
  EXPECT_EQ(older.status, 0) << older.err;
  EXPECT_THAT(older.err, says("\"sm_90a\" is not used", "-O1 is not used"));
  EXPECT_THAT(run(tune_with({"--compile-only", "--arch", "sm_30"})).err,
              says("cannot compile for sm_30", "an older CUDA Toolkit"));
}

TEST_F(Checking, TheMutantsCompileWhereThereIsNoGpuToRunThem) {
  folder.write("moody.cu", contents(data_file("mutants.cu")));
  edit("kernel: twice", "kernel: forces");
  edit("mood: [0]\n  delay: [30, 10, 20]", "{FAULT: [0, 3], ORDER: 1, THREADS: 128}");
  edit("{type: int, value: count}", "{type: float, size: 1, fill: 0}");
  EXPECT_EQ(run_for_json(tune_with({"--compile-only", "--arch", "sm_90"}))["compiled"], 2);
}

TEST_F(Checking, NumPyFilesGiveInputsAndReferences) {
  folder.write("x.npy", npy_of(std::vector<float>(1001, 1.5F), "'<f4'", "(7, 143)"));
  folder.write("y.npy", npy_of(std::vector<float>(1001, 3), "'<f4'"));
  edit("size: count, fill: i + 1", "fill: {file: x.npy}");
  edit("access: write", "access: write, reference: {file: y.npy}");
  EXPECT_EQ(run_for_json(tune_with({}))["fates"]["measured"], 3);
  folder.write("y.npy", npy_of(std::vector<float>(1000, 3), "'<f4'", "(10, 100)"));
  EXPECT_THAT(run(tune_with({})).err,
              says("p.yaml:9", "y.npy has the shape (10, 100)", "1001 elements"));
  edit("access: write", "access: write, compare: sum");
  EXPECT_THAT(run(tune_with({})).err, says("p.yaml:9", "the reference is one number"));
}

TEST_F(Checking, TheClosingReportRanksTheFastestAndGroupsFailuresByCause) {
  edit("[30, 10, 20]", "'[30] + list(range(10, 21))'");
  edit("mood: [0]", "fixed: 7\n  mood: [0, 4]");
  edit("block:", "constraints: [mood == 0 or delay < 13]\nsearch: exhaustive\nblock:");
  const Outcome outcome = run(tune_with({}));
  EXPECT_THAT(outcome.out,
              says("10 us  0.0%    0          0.1001    mood=0,delay=10\n", "mood=0,delay=19\n",
                   "3   gave a wrong result, such as mood=4,delay=1"));
  EXPECT_THAT(outcome.out + outcome.err, Not(::testing::AnyOf(says("delay=20"), says("fixed=7"))));
  const auto top = run_for_json(tune_with({}))["top"];
  EXPECT_EQ(top.size(), 10U);
  EXPECT_EQ(top[9]["parameters"]["delay"], 19);
}

TEST_F(Checking, AnotherToolsFileIsNamedAsThatByEveryReader) {
  folder.write("ktt.json",
               R"({"Metadata": {"TimeUnit": "Microseconds"}, "Results": [{"Status": "Ok"}]})");
  folder.write("ktt.xml", "<?xml version=\"1.0\"?>\n<TuningOutput><Metadata/></TuningOutput>");
  folder.write(
      "k.wisdom",
      R"({"version": "1.0", "objective": "time", "key": "k", "tunable_parameters": ["delay"]})"
      "\n"
      R"({"config": [10], "problem_size": [5], "time": 0.1})"
      "\n");
  for (const auto& [file, words] : {std::pair{"ktt.json", "KTT's own format"},
                                    {"ktt.xml", "KTT's own format"},
                                    {"k.wisdom", "wisdom file of Kernel Launcher"}}) {
    for (std::vector<std::string> command : {std::vector<std::string>{"replay"},
                                             {"report"},
                                             {"profile", "show"},
                                             {"tune"},
                                             tune_with({"--history"}),
                                             tune_with({"-o"})}) {
      command.emplace_back(file);
      const Outcome outcome = run(command);
      EXPECT_EQ(outcome.status, 2) << command[0];
      EXPECT_THAT(outcome.err, ::testing::AllOf(says(file, words), Not(says("damaged"))));
    }
  }
}

}  // namespace
}  // namespace launchfit::test
