// The tuner on a real GPU.

#include <cuda_runtime.h>

#include <cmath>

#include "kernels/reduction/weighted_sum.hpp"
#include "tests/gpu/kernels.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

namespace cuda = launchfit::cudart;

/// Tunes the block of `x += 1`.
class GpuTuning : public WithOptions {
 protected:
  void SetUp() override {
    int devices = 0;
    const cudaError_t started = cudaGetDeviceCount(&devices);
    if (cudart::means_no_gpu(started)) GTEST_SKIP() << "there is no GPU";
    ASSERT_EQ(started, cudaSuccess);
    values = memory.allocate<int>(count);
    cudaMemset(values, 0, count * sizeof(int));
    problem.name = "Increment";
    problem.size = count;
    problem.space.add("block", {32, 256, 2048});
    problem.geometry = [](const Parameters& p) {
      return Geometry{
          .block = {p.get("block")}, .kernel = gpu::increment(), .max_grid = Extent{528}};
    };
    problem.launch = [this](const Variant& variant, cudaStream_t stream) {
      add_one(variant.launch, {values, count}, stream);
    };
    problem.in_place = {{values, count}};
    problem.checks = {Check::values(values, std::vector(count, 1))};
  }

  /// Leaves any error for the tuner to find, as `<<<>>>` does.
  static void add_one(const LaunchConfiguration& sizes, gpu::Counters counters,
                      cudaStream_t stream) {
    void* argument = &counters;
    cudaLaunchKernel(reinterpret_cast<const void*>(gpu::increment()),
                     dim3(static_cast<unsigned>(sizes.grid_x)),
                     dim3(static_cast<unsigned>(sizes.block_x)), &argument, 0, stream);
  }

  [[nodiscard]] std::vector<int> on_host() const {
    std::vector<int> copy(count);
    cudaMemcpy(copy.data(), values, count * sizeof(int), cudaMemcpyDeviceToHost);
    return copy;
  }

  static constexpr int count = 1 << 21;
  cuda::Memory memory;
  int* values = nullptr;
  TuningProblem problem;
};

TEST_F(GpuTuning, NCallsThatTuneOnFirstUseAddExactlyN) {
  const Service service{options};
  for (int call = 0; call < 5; ++call) problem.launch(serve_or_tune(service, problem), nullptr);
  EXPECT_TRUE(on_host() == std::vector(count, 5));
  EXPECT_EQ(saved().at(0).variants.at(0).parameters.text(), "block=256");
  EXPECT_EQ(service.find_variant("Increment", 0, 1000, problem.geometry).value_or(Variant{}).launch,
            linear(4, 256));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(GpuTuning, HalfWrittenIllegalAndRefusedCandidatesLose) {
  problem.space = Space{}.add("way", {"whole", "half", "refused", "greedy"});
  problem.geometry = nullptr;
  problem.launch = [&](const Variant& variant, cudaStream_t stream) {
    const auto way = variant.parameters.get<std::string>("way");
    if (way == "greedy") cuda::Memory{}.allocate<char>(std::size_t{1} << 50U);
    add_one(linear(528, way == "refused" ? 2048 : 256), {values, way == "half" ? count / 2 : count},
            stream);
  };
  const TuningResult result = tune(problem, {.search = {.searcher = exhaustive_search}});
  EXPECT_EQ(result.winner, 0U);
  EXPECT_EQ(result.trials.at(1).status, TrialStatus::Wrong);
  EXPECT_EQ(result.trials.at(2).status, TrialStatus::Failed);
  EXPECT_THAT(result.trials.at(3).message, says("out of memory"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(GpuTuning, OutputsArePoisonedAndPutBack) {
  problem.in_place.clear();
  problem.checks = {Check::values(values, std::vector(count, 0))};
  problem.launch = [&](const Variant& variant, cudaStream_t stream) {
    cudaMemsetAsync(values, 0, variant.launch.block_x == 32 ? count * sizeof(int) : count, stream);
  };
  cudaMemset(values, 1, count * sizeof(int));
  EXPECT_EQ(tune(problem).best().variant.launch.block_x, 32);
  EXPECT_TRUE(on_host() == std::vector(count, 0x01010101));
}

TEST_F(GpuTuning, FlushesStreamsAndTheDefaultStreamAreAllTimed) {
  const auto time_us = [&](const TimingOptions& timing) {
    return tune(problem, {.timing = timing}).best().time_us.value_or(0);
  };
  const double warm = time_us({});
  EXPECT_GT(time_us({.flush_l2 = true}), 1.2 * warm);

  problem.space = Space{}.add("block", {32});
  problem.geometry = [](const Parameters& /*parameters*/) {
    return Geometry{.block = {32}, .max_grid = Extent{16}};
  };
  const double alone = time_us({});
  EXPECT_LT(time_us({.streams = 4}), alone / 2);
  problem.launch = [&](const Variant& variant, cudaStream_t /*stream*/) {
    add_one(variant.launch, {values, count}, nullptr);
  };
  EXPECT_GT(time_us({}), alone / 2);
}

TEST_F(GpuTuning, ACapturingStreamGetsOneNodeAndNoTuning) {
  const Service service{options};
  const cuda::Stream stream = cuda::make_stream();
  problem.stream = stream.get();
  ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
  problem.launch(serve_or_tune(service, problem), stream.get());
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
  std::size_t nodes = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphDestroy(graph);
  EXPECT_EQ(nodes, 1U);
  EXPECT_EQ(serve_or_tune(service, problem).launch.origin, Origin::Tuned);
}

TEST_F(GpuTuning, WorkOnThePerThreadStreamEndsBeforeBuffersAreCopied) {
  for (int i = 0; i < 20; ++i) add_one(linear(1, 32), {values, count}, cudaStreamPerThread);
  problem.checks = {Check::values(values, std::vector(count, 21))};
  EXPECT_TRUE(tune(problem).winner);
  EXPECT_TRUE(on_host() == std::vector(count, 20));
}

TEST_F(GpuTuning, ThePendingErrorOfTheHostIsLeftToIt) {
  add_one(linear(1, 2048), {values, count}, nullptr);
  EXPECT_THAT(thrown<DeviceError>([&] { return tune(problem); }), says("pending"));
  EXPECT_NE(cudaGetLastError(), cudaSuccess);
}

// It leaves CUDA unusable, so it runs in a process of its own.
TEST_F(GpuTuning, AnIllegalAccessEndsTheTuningWithTheBestBeforeIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  problem.launch = [&](const Variant& variant, cudaStream_t stream) {
    add_one(variant.launch, {variant.launch.block_x == 32 ? values : nullptr, count}, stream);
  };
  const auto tune_and_exit = [&] {
    const Service service{options};
    std::fputs(thrown<DeviceError>([&] { return serve_or_tune(service, problem); }).c_str(),
               stderr);
    const std::string kept = saved().at(0).variants.at(0).parameters.text();
    fs::remove_all(folder.path());
    std::_Exit(kept == "block=32" ? 0 : 1);
  };
  EXPECT_EXIT(tune_and_exit(), ::testing::ExitedWithCode(0), "block=256: failed .*ILLEGAL_ADDRESS");
}

TEST_F(GpuTuning, EveryKindOfWeightedSumIsRightAtAnyLength) {
  for (const std::size_t length : {1U, 3U, 1001U, 1'000'003U}) {
    reduction::Terms terms = reduction::nearly_balanced_terms(length, 2);
    for (float& value : terms.values) value = std::abs(value) + 1;
    reduction::WeightedSum sum{terms};
    const TuningResult result =
        tune(sum.problem(1e-4),
             {.search = {.searcher = random_search, .seed = length, .stop = {.trials = 150}},
              .timing = {.rounds = 1, .iterations = 1}});
    ASSERT_EQ(result.trials.size(), 150U);
    for (const Trial& trial : result.trials) {
      const bool is_float = trial.variant.parameters.get<std::string>("accumulator") == "float";
      EXPECT_LT(trial.error.value_or(1), is_float ? 1e-5 : 1e-13)
          << trial.variant.parameters.text() << trial.message;
    }
  }
}

TEST_F(GpuTuning, ATightBoundRulesOutCheapAccumulators) {
  const reduction::Terms terms = reduction::nearly_balanced_terms(1 << 20, 1);
  reduction::WeightedSum sum{terms};
  const TuningResult result = tune(sum.problem(1e-15), {.search = {.stop = {.trials = 40}}});
  EXPECT_EQ(result.best().variant.parameters.get<std::string>("accumulator"), "compensated");
  sum.launch(result.best().variant, nullptr);
  EXPECT_NEAR(sum.total(nullptr) / reduction::reference_sum(terms), 1, 1e-15);
}

}  // namespace
}  // namespace launchfit::test
