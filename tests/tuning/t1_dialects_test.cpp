// T1 files must mean here what they mean to the tuner that they were written for.

#include <cstring>
#include <random>

#include "profiles/src/variants.hpp"
#include "tests/tools/command.hpp"
#include "tests/tuning/problem_samples.hpp"
#include "tuning/problem/fills.hpp"

namespace launchfit::test {
namespace {

detail::Instance for_kernel_tuner(const std::string& parameter, const std::string& keys,
                                  const std::string& size = "1") {
  return instance_of(
      R"({"ConfigurationSpace": {"TuningParameters": [{"Name": "fw", "Type": "int", "Values": "[15]"},
      {"Name": ")" +
          parameter + R"(", "Type": "int", "Values": "[64, 128]"}]},
    "KernelSpecification": {"Language": "CUDA", "KernelName": "k", "KernelFile": "k.cu", )" +
          keys + R"(, "Arguments": [{"Type": "int8", "MemoryType": "Vector", "Size": ")" + size +
          R"("}]}})",
      "p.json");
}

/// The grid and block of its default configuration.
std::pair<int, int> launch_of(const detail::Instance& instance) {
  const auto [sizes, fault] =
      detail::sizes_for(instance.geometry(instance.space().list(1).front()), instance.size());
  return {sizes.grid_x * sizes.grid_y, sizes.block_x};
}

std::size_t bytes_in(const detail::Instance& instance) {
  return bytes_of(instance.problem().arguments[0], instance);
}

TEST(T1Dialects, KernelTunerTakesItsBlockFromANameInAnyCaseAndElseDividesByOne) {
  const std::string size = R"("ProblemSize": 1000)";
  EXPECT_EQ(launch_of(for_kernel_tuner("BLOCK_Size_x", size + R"(, "LocalSize": {"X": "1"})")),
            std::pair(16, 64));
  EXPECT_EQ(launch_of(for_kernel_tuner("tile", size)), std::pair(1000, 256));
  EXPECT_EQ(launch_of(for_kernel_tuner("threads", size + R"(, "LocalSize": {"X": "threads"})")),
            std::pair(16, 64));
}

TEST(T1Dialects, KernelTunersSizesAreRead) {
  EXPECT_EQ(bytes_in(for_kernel_tuner("tile", R"("ProblemSize": [100])",
                                      "ProblemSize[0] + fw[0] + tile[1]")),
            243U);
  EXPECT_EQ(bytes_in(for_kernel_tuner("tile", R"("ProblemSize": 100)", "ProblemSize / 8")), 12U);
  const detail::Instance named = for_kernel_tuner(
      "blocks", R"("ProblemSize": ["blocks + 1", 3], "GridDivX": ["2"])", "ProblemSize[1] * 2");
  EXPECT_EQ(launch_of(named), std::pair(33 * 3, 256));
  EXPECT_EQ(bytes_in(named), 6U);
}

TEST(T1Dialects, ASeedDrawsWhatItDoesInKtt) {
  const detail::Instance instance = instance_of(
      replaced(ktt_problem, R"("FillValue": 20)", R"("FillValue": 20, "RandomSeed": 42)"),
      "p.json");
  const detail::Argument& noise = instance.problem().arguments[2];
  std::default_random_engine engine{42};
  std::uniform_real_distribution<float> draw{0, 20};
  for (std::size_t piece = 0; piece < 3; ++piece) {
    std::vector<float> ours(4);
    fill_piece(instance.problem(), noise, noise.fill, instance.shared_bindings(), piece,
               std::as_writable_bytes(std::span{ours}));
    for (const float value : ours) EXPECT_EQ(value, draw(engine));
    engine.discard(detail::fill_piece_bytes / sizeof(float) - ours.size());
  }
}

TEST(T1Dialects, WhatIsAskedForAndNotDoneGetsOneWarningEach) {
  EXPECT_THAT(instance_of(ktt_problem, "p.json").problem().notices, IsEmpty());
  std::string text = replaced(ktt_problem, R"("Search": {)",
                              R"("General": {"FormatVersion": 1, "OutputFile": "out"},
      "Search": {"Attributes": [{"Name": "a", "Value": 1}], )");
  text =
      replaced(text, R"("SharedMemory")",
               R"("Profiling": true, "Stream": null, "Device": {"Name": "A100"}, "SharedMemory")");
  text = replaced(text, R"("Name": "out",)", R"("Name": "out", "Pinned": true,)");
  text = replaced(text, R"("Name": "in",)", R"("Name": "in", "Pinned": true,)");
  EXPECT_THAT(
      instance_of(text, "p.json").problem().notices,
      ElementsAre(says("p.json", "General.OutputFile", "--results"), says("Arguments.Pinned"),
                  says("Device.Name"), says("Profiling"), says("Search.Attributes")));
}

}  // namespace
}  // namespace launchfit::test
