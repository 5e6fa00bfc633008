// The examples for `launchfit tune`, on a real GPU.

#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

class GpuExamples : public WithTuning {
 protected:
  void SetUp() override { use_real_gpu(); }

  void use_example(const std::string& name, const std::string& problem) {
    fs::copy(project_file("examples/" + name), folder.path());
    fs::rename(folder / problem, folder / "p.yaml");
  }

  /// All must be right by the example's reference.
  nlohmann::json tune_twelve() {
    nlohmann::json report = run_for_json(tune_with({"--budget", "12"}));
    EXPECT_EQ(report["fates"]["measured"], 12) << contents(folder / "p.journal");
    EXPECT_EQ(report["checked_against"], "reference");
    return report;
  }

  void expect_all_wrong() {
    EXPECT_EQ(run_for_json(tune_with({"--budget", "2"}), 1)["fates"]["wrong"], 2);
  }
};

TEST_F(GpuExamples, TheReductionIsCheckedAsOne) {
  use_example("reduction", "reduction.yaml");
  EXPECT_GT(tune_twelve()["best"]["metrics"]["GB/s"], 0);
  edit("i < blocks", "i < blocks - 1", "reduction.cu");
  expect_all_wrong();
}

TEST_F(GpuExamples, TheStencilReadsItsTexture) {
  use_example("texture_stencil", "stencil.yaml");
  tune_twelve();
  edit("address: clamp", "address: border");
  expect_all_wrong();
}

TEST_F(GpuExamples, TheProductsErrorBoundChoosesItsTypes) {
  use_example("matrix_product", "product.yaml");
  tune_twelve();
  edit("relative: 5e-3", "relative: 1e-3");
  edit("[n == rows]", "[SIDE == 16, EACH == 4, DEPTH == 8]");
  run(tune_with({"--journal", "tight.journal"}));
  fs::rename(folder / "tight.journal", folder / "p.journal");
  ASSERT_EQ(records().size(), 3U);
  for (const auto& record : records())
    EXPECT_EQ(record["fate"], record["parameters"]["REAL"] == "nv_bfloat16" ? "wrong" : "measured")
        << record;
}

TEST_F(GpuExamples, HostCodeIsTunedExportedAndBuilt) {
  use_example("host_code", "scale.yaml");
  EXPECT_EQ(run_for_json(tune_with({"--budget", "4"}))["fates"]["measured"], 4);
  ASSERT_EQ(run({"export", "sizes.json", "-o", "tuned.hpp"}).status, 0);
  const Outcome built =
      run_program(folder, {"/usr/bin/env", "nvcc", "-std=c++17", "-arch=native", "main.cu"});
  ASSERT_EQ(built.status, 0) << built.err;
  EXPECT_THAT(run_program(folder, {folder / "a.out"}).out, says("correct"));
}

}  // namespace
}  // namespace launchfit::test
