// The command and the examples on a real GPU.

#include "profiles/src/device_description.hpp"
#include "tests/tools/command.hpp"

namespace launchfit::test {
namespace {

class GpuPrograms : public WithCommand {
 protected:
  void SetUp() override {
    variables.clear();
    const Outcome outcome = run({"device", "--json"});
    if (means_no_gpu(outcome)) GTEST_SKIP() << outcome.err;
    device = detail::parse_device_description(outcome.out, "device --json");
  }

  static std::string built(const std::string& name) {
    return fs::path{LAUNCHFIT_COMMAND}.replace_filename(name);
  }

  detail::DeviceDescription device;
};

TEST_F(GpuPrograms, TheDemoMatchesTheReferenceOnBothPaths) {
  for (const bool cooperative : {true, false}) {
    variables = {cooperative ? "LAUNCHFIT_OVERRIDE_COOPERATIVE_GROUPS=0"
                             : "LAUNCHFIT_OVERRIDE_COOPERATIVE_GROUPS=1"};
    for (const char* threads : {"1", "8"}) {
      const auto report =
          run_for_json({"demo", "--events", "100", "--threads", threads, "--no-learn"});
      EXPECT_EQ(report["matches_reference"], true);
      EXPECT_EQ(report["kernels"][2]["kernel"], cooperative ? "grow_cooperatively" : "grow_once");
    }
  }
}

TEST_F(GpuPrograms, TheDemoLearnsAProfileAndServesIt) {
  const auto report = run_for_json({"demo", "--events", "32"});
  EXPECT_EQ(report["matches_reference"], true);
  for (const auto& kernel : report["with_occupancy_sizes"]["kernels"])
    EXPECT_EQ(kernel["origin"], "occupancy");
  EXPECT_THAT(report["kernels"].dump(), says("learned"));
}

TEST_F(GpuPrograms, TheTuningExampleTunesOnlyOnItsFirstRun) {
  for (const bool is_first : {true, false}) {
    const Outcome outcome =
        run_program(folder, {built("example_first_tuning")}, {"LAUNCHFIT_TUNE_LOG=1"});
    EXPECT_THAT(outcome.out, says("(tuned): correct")) << outcome.err;
    EXPECT_EQ(outcome.err.empty(), !is_first) << outcome.err;
  }
}

TEST_F(GpuPrograms, TheFamiliesExampleTransposes) {
  const Outcome outcome = run_program(folder, {built("example_families")});
  EXPECT_THAT(outcome.out, says("on an A100: tile_x=", "(trial); the second element is 300\n"))
      << outcome.err;
}

TEST_F(GpuPrograms, AnEditedSizeIsWhatTheGpuSees) {
  run({"demo", "--events", "1", "--no-learn"});
  detail::Profile profile = detail::read_profile(folder / "sizes.json");
  const int block = profile.at(0).kernels.at(0).bands.at(0).sizes.block_x;
  folder.write("sizes.json", replaced(contents(folder / "sizes.json"),
                                      "\"block_x\": " + std::to_string(block), "\"block_x\": 96"));
  const auto report = run_for_json({"demo", "--events", "20"});
  EXPECT_EQ(report["matches_reference"], true);
  EXPECT_EQ(report["kernels"][5]["kernel"], "sum_cells");
  EXPECT_EQ(report["kernels"][5]["block_x"], 96);
  EXPECT_EQ(report["kernels"][5]["origin"], "file");
}

TEST_F(GpuPrograms, ThePlanForADescribedH100IsWhatARealOneGets) {
  if (device.name != h100_name) GTEST_SKIP() << "this GPU is not the described one";
  device.memory_bytes = detail::described_h100().memory_bytes;  // It varies with the driver.
  EXPECT_EQ(device, detail::described_h100());
  run({"demo", "--events", "1", "--no-learn", "-o", "real.json"});
  variables = {"CUDA_VISIBLE_DEVICES="};
  run({"demo", "-o", "planned.json"});
  EXPECT_EQ(contents(folder / "planned.json"), contents(folder / "real.json"));
}

TEST_F(GpuPrograms, TheFirstExampleRuns) {
  for (const char* learn : {"LAUNCHFIT_LEARN=0", "LAUNCHFIT_LEARN=1"}) {
    const Outcome outcome = run_program(folder, {built("example_first_kernel")}, {learn});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, says("(occupancy): correct"));
  }
}

TEST_F(GpuPrograms, ForkedWorkersRunAPluginWithItsOwnRuntime) {
  const Outcome outcome =
      run_program(folder, {built("example_framework"), built("libexample_sum_tool.so")});
  EXPECT_EQ(outcome.out, "3 of 3 workers succeeded\n");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(detail::read_profile(folder / "sizes.json").at(0).kernels.at(0).used, true);
}

TEST_F(GpuPrograms, ForkedWorkersEachTraceTheirOwnPlugin) {
  const Outcome outcome = run_program(
      folder, {built("example_framework"), built("libexample_sum_tool.so")}, {"LAUNCHFIT_LEARN=1"});
  EXPECT_EQ(outcome.out, "3 of 3 workers succeeded\n");
  // No look-up waits for tracing to start, so it may miss some of a worker's four launches.
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("(Sum.0.[^\n]* - +[0-4] .*){3}"));
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("Sum.0.[^\n]* - +[1-4] "));
  EXPECT_THAT(outcome.err, Not(says("cannot trace")));
}

}  // namespace
}  // namespace launchfit::test
