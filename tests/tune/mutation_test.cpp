// Plants faults in the kernels of tests/data/mutants.cu, and tunes them over awkward data.

#include <cfloat>
#include <cmath>
#include <random>

#include "tests/support/npy.hpp"
#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture a parameter.
class Mutants : public WithTuning, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override { use_real_gpu(); }

  void write_data(std::string_view kind) {
    std::vector<float> x(65'536);
    std::vector<float> masks(x.size());
    float scale = 1;
    const auto happens = [&](double chance) { return std::bernoulli_distribution{chance}(random); };
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (kind == "wide" && i % 256 == 0)
        scale = std::pow(10.0F, std::uniform_real_distribution{-12.0F, 12.0F}(random));
      x[i] = scale * std::normal_distribution<float>{}(random);
      if (kind == "sentinels" && happens(0.01)) x[i] = FLT_MAX;
      if (kind == "zeros" && happens(0.8)) x[i] = 0;
      if (kind == "masks" && happens(0.9)) masks[i] = -1e9F;
    }
    folder.write("x.npy", npy_of(x, "'<f4'"));
    folder.write("masks.npy", npy_of(masks, "'<f4'"));
  }

  std::mt19937 random{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
};

TEST_P(Mutants, NoFaultyVariantPassesAndNoRightOneIsRejected) {
  const std::string kernel = GetParam();
  folder.write("mutants.cu", contents(data_file("mutants.cu")));
  folder.write("p.yaml", "kernel: " + kernel + R"(
source: mutants.cu
parameters: {FAULT: range(7), ORDER: range(4), THREADS: [128, 256]}
constraints: [FAULT == 0 or (ORDER == 1 and THREADS == 128)]
problem_size: {n: 65536}
block: THREADS
items_per_block: 2 * THREADS
search: exhaustive
arguments:
  out: {type: float, size: n, access: write, fill: 0}
  x: {type: float, fill: {file: x.npy}}
  masks: {type: float, fill: {file: masks.npy}}
)");
  for (const char* kind : {"plain", "sentinels", "masks", "zeros", "wide"}) {
    write_data(kind);
    fs::remove(folder / "p.journal");
    const auto report = run_for_json(tune_with({}));
    EXPECT_EQ(report["best"]["parameters"]["FAULT"], 0) << kind;
    EXPECT_EQ(report["configurations"], 14);
    for (const nlohmann::json& record : records()) {
      EXPECT_EQ(record["fate"], record["parameters"]["FAULT"] == 0 ? "measured" : "wrong")
          << kind << " " << record["parameters"] << " " << record.value("message", "");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, Mutants,
                         ::testing::Values("layer", "stencil", "prefix_sums", "normalise",
                                           "histogram", "forces"));

}  // namespace
}  // namespace launchfit::test
