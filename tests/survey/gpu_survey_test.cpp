// Surveys of whole programs on a real GPU.

#include <set>

#include "tests/tools/command.hpp"

namespace launchfit::test {
namespace {

class GpuSurvey : public WithCommand {
 protected:
  void SetUp() override {
    variables = {"LAUNCHFIT_CACHE_DIR=cache", "TMPDIR=" + temporary.path().string()};
    if (const Outcome outcome = run({"device"}); means_no_gpu(outcome)) GTEST_SKIP() << outcome.err;
  }

  static std::string program(const std::string& name) {
    return fs::path{LAUNCHFIT_COMMAND}.replace_filename("survey_" + name);
  }

  /// The one kernel of survey.json whose name has that in it.
  nlohmann::json kernel(const std::string& name) {
    const nlohmann::json survey = nlohmann::json::parse(contents(folder / "survey.json"));
    for (const nlohmann::json& each : survey["kernels"]) {
      if (each["name"].get<std::string>().find(name) != std::string::npos) return each;
    }
    throw std::runtime_error("the survey lacks " + name);
  }

  std::set<int> blocks_of(const std::string& name) {
    std::set<int> blocks;
    for (const auto& [x, y, z] : kernel(name)["blocks"].get<std::vector<std::array<int, 3>>>())
      blocks.insert(x * y * z);
    return blocks;
  }

  void expect_free(const std::string& name, const char* verdict) {
    EXPECT_EQ(kernel(name)["verdict"], verdict) << kernel(name);
    EXPECT_THAT(blocks_of(name), ::testing::IsSupersetOf({64, 256, 512})) << name;
  }

  void expect_only(const std::string& name, const char* verdict, const std::set<int>& blocks) {
    EXPECT_EQ(kernel(name)["verdict"], verdict) << kernel(name);
    EXPECT_EQ(blocks_of(name), blocks) << name;
  }

  void expect_unknown(const std::string& name, const char* reason) {
    EXPECT_EQ(kernel(name)["verdict"], "unknown") << kernel(name);
    EXPECT_THAT(kernel(name)["reason"].get<std::string>(), says(reason)) << name;
  }

  void expect_verdicts() {
    for (const char* name : {"saxpy", "pitched_2d", "box_3d", "through_pointers", "with_variables",
                             "changes_nothing_at_first", "sparse_first", "one_flag", "scatter",
                             "on_threads", "in_child"})
      expect_free(name, "thread_per_item");
    for (const char* name : {"stride_scale", "dot(", "wide_histogram", "cooperative"})
      expect_free(name, "grid_stride");
    expect_free("one_row_first", "block_per_item");
    EXPECT_EQ(kernel("dot(")["needed_rounding"], true);
    EXPECT_EQ(kernel("on_threads")["launches"], 800);

    for (const char* name : {"fixed_tile", "block_scratch", "hangs", "faults", "no_bounds"})
      expect_only(name, "fixed", {256});
    expect_only("tree_sum", "thread_per_item", {32, 64, 128, 256, 512, 1024});
    expect_only("early_return", "thread_per_item", {32, 64, 128, 256});
    expect_only("compiled_stride", "grid_stride", {256});
    EXPECT_EQ(*blocks_of("short_rows").begin(), 128);

    expect_unknown("only_one_row", "one block");
    expect_unknown("no_work", "changed any memory");
    expect_unknown("appends", "own sizes");
    expect_unknown("Managed", "managed memory");
    expect_unknown("Mapped", "mapped host memory");
    expect_unknown("textured", "texture");
    expect_unknown("InGraph", "graph");
  }

  /// The default configuration is wrong, which only the program's own outputs can show.
  void expect_capture_to_tune() {
    folder.write("k.cu", R"(__global__ void saxpy(float* y, const float* x, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += FACTOR * x[i];
    })");
    folder.write("p.yaml", R"(capture: kept/saxpy-1.json
source: k.cu
kernel: saxpy
parameters: {FACTOR: [3, 2], THREADS: [32, 256]}
problem_size: 1000003
block: THREADS
arguments: {y: {type: float, access: read_write}, x: {type: float, access: read}, n: {type: int}})");
    EXPECT_EQ(run_for_json({"tune", "p.yaml"})["best"]["parameters"],
              nlohmann::json({{"FACTOR", 2}, {"THREADS", 256}}));
  }

  Folder temporary;
};

TEST_F(GpuSurvey, FindsWhatIsFreeAndFallsIntoNoTrap) {
  const Outcome alone = run_program(folder, {program("traps")});
  ASSERT_EQ(alone.status, 0) << alone.err;
  const Outcome surveyed =
      run({"survey", "-o", "survey.json", "--keep", "kept", "--", program("traps")});
  ASSERT_EQ(surveyed.status, 0) << surveyed.out << surveyed.err;
  EXPECT_THAT(surveyed.out, ::testing::StartsWith(alone.out));
  EXPECT_THAT(surveyed.out,
              says(R"(service.add_kernel("stride_scale", 0, stride_scale, limits, )"));
  EXPECT_THAT(temporary.names(), ::testing::IsEmpty());
  expect_verdicts();
  expect_capture_to_tune();
}

TEST_F(GpuSurvey, NamesTheOptionThatRulesOutUnsafeSizes) {
  const std::vector<std::string> survey{"survey", "-o", "survey.json", "--", program("declared")};
  const Outcome wide = run(survey);
  EXPECT_EQ(wide.status, 1) << wide.out << wide.err;
  const std::string marks = kernel("marks_blocks")["declared"].at(0)["remedy"];
  const std::string whole = kernel("needs_whole_blocks")["declared"].at(0)["remedy"];
  EXPECT_EQ(marks, "Marks[0]: {max_grid: " + kernel("marks_blocks")["own"]["grid"][0].dump() + "}");
  EXPECT_EQ(whole, "Whole[0]: {power_of_two_blocks: true}");
  EXPECT_EQ(kernel("is_free")["declared"].at(0)["fault"], "");
  EXPECT_THAT(temporary.names(), ::testing::IsEmpty());

  variables.push_back("LAUNCHFIT_KERNEL_LIMITS=" + marks + "; " + whole);
  const Outcome narrowed = run(survey);
  EXPECT_EQ(narrowed.status, 0) << narrowed.out << narrowed.err;
}

}  // namespace
}  // namespace launchfit::test
