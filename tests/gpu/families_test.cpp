// The three kernel families on a real GPU. The sizes are small enough for compute-sanitizer, but
// for those of GpuHugeArrays.

#include <cmath>
#include <thread>

#include "kernels/helmholtz/helmholtz.hpp"
#include "kernels/smm/smm.hpp"
#include "kernels/transpose/transpose.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

class GpuFamilies : public WithOptions {
 protected:
  void SetUp() override {
    int devices = 0;
    const cudaError_t started = cudaGetDeviceCount(&devices);
    if (cudart::means_no_gpu(started)) GTEST_SKIP() << "there is no GPU";
    ASSERT_EQ(started, cudaSuccess);
    options.log_level = LogLevel::Info;
    for (TuningOptions* each :
         {&tuning.transpose, &tuning.helmholtz, &tuning.helmholtz_fp32, &tuning.smm}) {
      each->search = {.searcher = random_search, .stop = {.trials = 16}};
      each->timing = {.rounds = 1, .iterations = 1, .warm_ups = 0, .group = 16};
    }
    restart();
  }

  /// As a new run of the program.
  void restart() {
    library_.reset();
    service = std::make_unique<Service>(options);
    library_ = std::make_unique<KernelLibrary>(*service, tuning);
  }

  const KernelLibrary& library() { return *library_; }

  [[nodiscard]] auto tunings() const {
    return std::ranges::count_if(
        log, [](const std::string& line) { return line.starts_with("\"launchfit."); });
  }

  /// The tuner checks each candidate against the CPU's result.
  static void expect_all_right(const TuningResult& result) {
    EXPECT_TRUE(result.checked);
    for (const Trial& trial : result.trials)
      EXPECT_EQ(trial.message, "") << trial.variant.parameters.text();
  }

  static void expect_close(const std::vector<double>& output, const std::vector<double>& expected) {
    EXPECT_THAT(output, testing::Pointwise(testing::DoubleNear(1e-10), expected));
  }

  KernelChoice apply(const detail::HelmholtzSample<>& sample) {
    const KernelChoice choice =
        helmholtz(library(), sample.shape, sample.on_gpu, sample.memory.stream());
    const std::vector<double> expected = sample.expected();
    expect_close(sample.memory.download(sample.on_gpu.w, expected.size()), expected);
    return choice;
  }

  KernelChoice multiply(const SmmShape& shape, int products = 101) {
    const detail::SmmSample sample{shape, {products, 9, 5}};
    const KernelChoice choice = smm(library(), shape, sample.on_gpu, sample.memory.stream());
    expect_close(sample.memory.download(sample.on_gpu.c, sample.c.size()), sample.expected());
    return choice;
  }

  KernelLibraryOptions tuning;
  std::unique_ptr<Service> service;

 private:
  std::unique_ptr<KernelLibrary> library_;
};

TEST_F(GpuFamilies, TransposesAreRightForAnyExtents) {
  std::mt19937 random{1};
  const std::array extents{1, 2, 3, 7, 16, 33, 65, 130, 301};
  for (int round = 0; round < 64; ++round) {
    const auto extent = [&] { return extents[random() % extents.size()]; };
    const ProblemSize size{extent(), extent(), extents[random() % 7]};
    const TransposeShape shape{size, 2 << round / 4 % 4, static_cast<Permutation>(round % 4)};
    SCOPED_TRACE(round);
    const detail::TransposeSample sample{shape};
    transpose(library(), shape, sample.input, sample.output, sample.memory.stream());
    ASSERT_TRUE(sample.memory.download(sample.output, sample.words.size()) == sample.expected());
  }
}

TEST_F(GpuFamilies, RunsThatEndInsideSectorsAreRightInEveryTileAndAtAnyAddress) {
  tuning.transpose.search.stop.trials = 100;
  restart();
  for (const TransposeShape& shape : {TransposeShape{{37, 517, 2}, 2, Permutation::YXZ},
                                      TransposeShape{{3, 5, 515}, 4, Permutation::ZYX},
                                      TransposeShape{{70, 259}, 8, Permutation::YXZ},
                                      TransposeShape{{33, 2, 131}, 16, Permutation::ZYX},
                                      TransposeShape{{33, 2200}, 16, Permutation::YXZ},
                                      TransposeShape{{33, 40, 64}, 16, Permutation::ZYX}}) {
    detail::TransposeSample sample{shape};
    const auto guard = static_cast<std::size_t>(17 * shape.element_bytes / 2);
    constexpr std::uint16_t mark = 0x5a5a;
    auto* const output =
        sample.memory.upload(std::vector(sample.words.size() + 2 * guard, mark)) + guard;
    const detail::FamilyJob job = transpose_job(library().shelf(), shape, sample.input, output,
                                                [&] { return sample.expected(); });
    expect_all_right(
        library().shelf().tune(detail::Family::Transpose, job, sample.memory.stream()));
    for (const std::uint16_t* outside : {output - guard, output + sample.words.size()})
      EXPECT_THAT(sample.memory.download(outside, guard), testing::Each(mark));
  }
}

TEST_F(GpuFamilies, ATransposeTakesTheModelsChoiceUntilItIsTuned) {
  for (const TransposeShape& shape : {TransposeShape{{67, 131, 3}, 8, Permutation::YXZ},
                                      TransposeShape{{3, 37, 70}, 4, Permutation::ZYX},
                                      TransposeShape{{41, 19, 5}, 16, Permutation::ZYX}}) {
    const detail::TransposeSample sample{shape};
    const KernelChoice& before = transpose(library(), shape, sample.input, sample.output);
    const TuningResult result = tune(library(), shape);
    expect_all_right(result);
    EXPECT_EQ(before.origin, Origin::Trial);
    EXPECT_EQ(before.parameters, result.trials.front().variant.parameters);
    const KernelChoice& after = transpose(library(), shape, sample.input, sample.output);
    EXPECT_EQ(after.origin, Origin::Tuned);
    EXPECT_EQ(after.parameters, result.best().variant.parameters);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }
}

/// One test for each order, since racecheck takes minutes over all of them in one process.
// NOLINTNEXTLINE(misc-multiple-inheritance): this is how GoogleTest gives a fixture a parameter.
class GpuHelmholtz : public GpuFamilies, public testing::WithParamInterface<int> {};

TEST_P(GpuHelmholtz, IsRightAtOrder) {
  const int lx = GetParam();
  expect_all_right(tune(library(), HelmholtzShape{lx, lx < 6 ? 67 : 11}));
}

INSTANTIATE_TEST_SUITE_P(, GpuHelmholtz, testing::Range(2, detail::most_lx + 1),
                         testing::PrintToStringParamName());

TEST_F(GpuFamilies, HelmholtzIsRightInSinglePrecisionAndKeepsItsOwnResults) {
  for (const int lx : {2, 5, 8, 11, 16}) {
    SCOPED_TRACE(lx);
    expect_all_right(tune_fp32(library(), {lx, 13}));
  }
  const auto before = tunings();
  const detail::HelmholtzSample<float> sample{{5, 13}, 1};
  EXPECT_EQ(helmholtz_fp32(library(), sample.shape, sample.on_gpu, sample.memory.stream()).origin,
            Origin::Tuned);
  const std::vector<float> expected = sample.expected();
  EXPECT_THAT(sample.memory.download(sample.on_gpu.w, expected.size()),
              testing::Pointwise(testing::FloatNear(1e-4F), expected));
  EXPECT_EQ(tunings(), before);
  apply(detail::HelmholtzSample{sample.shape});
  EXPECT_EQ(tunings(), before + 1);
}

TEST_F(GpuFamilies, HelmholtzIsTunedOnFirstUseAndKeptForTheNextRun) {
  const detail::HelmholtzSample sample{{5, 30}, 7};
  const KernelChoice first = apply(sample);
  EXPECT_EQ(first.origin, Origin::Tuned);
  EXPECT_EQ(tunings(), 1);
  restart();
  EXPECT_EQ(apply(sample).parameters, first.parameters);
  EXPECT_EQ(apply(detail::HelmholtzSample{{5, 31}}).origin, Origin::Borrowed);
  EXPECT_EQ(tunings(), 1);
}

TEST_F(GpuFamilies, HelmholtzTunesWhatThePinsLeaveOpen) {
  const detail::HelmholtzSample sample{{4, 9}};
  tuning.helmholtz.pins = {{"formulation", "1d"}};
  restart();
  const KernelChoice narrowed = apply(sample);
  EXPECT_EQ(narrowed.origin, Origin::Tuned);
  EXPECT_EQ(narrowed.parameters.get<std::string>("formulation"), "1d");

  const Variable pins{"LAUNCHFIT_TUNE_PINS",
                      "launchfit.helmholtz:elements=2,launchfit.helmholtz:chunk=512"};
  restart();
  const KernelChoice fixed = apply(sample);
  EXPECT_EQ(fixed.origin, Origin::Pinned);
  EXPECT_EQ(fixed.parameters.text(), "formulation=1d,elements=2,chunk=512");
}

TEST_F(GpuFamilies, AFirstCallUnderCaptureIsRightAndLeavesTuningForLater) {
  const detail::HelmholtzSample sample{{6, 10}};
  cudaStream_t stream = sample.memory.stream();
  Origin origin = Origin::File;
  const launchfit::cudart::Graph graph{
      stream, [&] { origin = helmholtz(library(), sample.shape, sample.on_gpu, stream).origin; }};
  EXPECT_EQ(origin, Origin::Trial);
  graph();
  const std::vector<double> expected = sample.expected();
  expect_close(sample.memory.download(sample.on_gpu.w, expected.size()), expected);
  EXPECT_EQ(apply(sample).origin, Origin::Tuned);
}

TEST_F(GpuFamilies, StacksAreRightForAnyShapeOrderAndAlignment) {
  std::mt19937 random{2};
  const auto side = [&] { return static_cast<int>(1 + random() % 64); };
  std::vector<SmmShape> shapes{{1, 1, 1}, {8, 16, 3}, {2, 64, 1}, {5, 5, 5}, {64, 64, 64}};
  while (shapes.size() < 10) shapes.push_back({side(), side(), side()});
  for (const SmmShape& shape : shapes) {
    SCOPED_TRACE(testing::PrintToString(std::tuple{shape.m, shape.n, shape.k}));
    detail::SmmSample sample{shape, {37, 9, 5}};
    // The first products start anywhere, and their Cs overlap.
    for (std::size_t i = 0; i < 30; i += 3) {
      for (const std::size_t matrix : {0U, 1U, 2U})
        sample.triples[i + matrix] = static_cast<std::int32_t>(1 + random() % 4);
    }
    sample.on_gpu.triples = sample.memory.upload(sample.triples);
    const detail::FamilyJob job = smm_job(library().shelf(), shape, sample.on_gpu, sample.c.size(),
                                          [&] { return sample.expected(); });
    expect_all_right(library().shelf().tune(detail::Family::Smm, job, sample.memory.stream()));
  }
}

TEST_F(GpuFamilies, AStackWaitsForAKernelThatLetsTheNextOneStartEarly) {
  const KernelCode code{*service, R"(
    __global__ void copy_late(int* to, const int* from, int count) {
    #if __CUDA_ARCH__ >= 900
      asm volatile("griddepcontrol.launch_dependents;");
    #endif
      for (const long long end = clock64() + 10000000; clock64() < end;) {}
      for (int i = 0; i < count; ++i) to[i] = from[i];
    })"};
  const CompiledVariant copy_late = code.load("copy_late", {.launch = {{1, 1, 1, 1, 1, 1}}});
  for (const char* algorithm : {"direct", "staged", "plain", "sliced"}) {
    SCOPED_TRACE(algorithm);
    tuning.smm.pins = {{"algorithm", algorithm}};
    const KernelLibrary pinned{*service, tuning};
    detail::SmmSample sample{{8, 8, 13}, {101, 9, 5}};
    cudaStream_t stream = sample.memory.stream();
    std::int32_t* const late = sample.memory.upload(std::vector(sample.triples.size(), 1));
    SmmStack stack = sample.on_gpu;
    stack.triples = late;
    stack.c = sample.memory.upload(sample.c);
    smm(pinned, sample.shape, stack, stream);  // It compiles, so that the next call is prompt.

    stack.c = sample.on_gpu.c;
    copy_late.launch(stream, late, sample.on_gpu.triples, 3 * stack.count);
    smm(pinned, sample.shape, stack, stream);
    expect_close(sample.memory.download(stack.c, sample.c.size()), sample.expected());
  }
}

TEST_F(GpuFamilies, CapturedStacksAreJoinedByAProgrammaticEdgeFromHopperOn) {
  const detail::SmmSample sample{{5, 5, 5}, {101, 9, 5}};
  cudaStream_t stream = sample.memory.stream();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  for (int call = 0; call < 2; ++call) smm(library(), sample.shape, sample.on_gpu, stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData edge{};
  std::size_t count = 1;
#if CUDART_VERSION < 13000
  EXPECT_EQ(cudaGraphGetEdges_v2(graph, &from, &to, &edge, &count), cudaSuccess);
#else
  EXPECT_EQ(cudaGraphGetEdges(graph, &from, &to, &edge, &count), cudaSuccess);
#endif
  EXPECT_EQ(edge.type == cudaGraphDependencyTypeProgrammatic,
            library().shelf().device().compute_capability() >= 90);
  cudaGraphDestroy(graph);
}

TEST_F(GpuFamilies, AStackTakesTheRuleOfThumbUntilItsOwnShapeIsTuned) {
  EXPECT_EQ(multiply({5, 5, 5}).origin, Origin::Trial);
  expect_all_right(tune(library(), SmmShape{5, 5, 5}));
  EXPECT_EQ(multiply({5, 5, 5}).origin, Origin::Tuned);
  EXPECT_EQ(multiply({6, 7, 5}).origin, Origin::Trial);
}

TEST_F(GpuFamilies, ThreadsShareOneLibraryAndOneTuning) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      EXPECT_EQ(apply(detail::HelmholtzSample{{3, 50}}).origin, Origin::Tuned);
      multiply({9, 4, 11});
    }};
  }
  threads.clear();
  EXPECT_EQ(tunings(), 1);
}

TEST_F(GpuFamilies, AFrozenServiceGivesOneAnswerInAndOutOfCapture) {
  const KernelChoice tuned = apply(detail::HelmholtzSample{{4, 100}});
  options.kernel_size_input = {options.output_file};
  options.frozen = true;
  restart();
  const detail::HelmholtzSample sample{{4, 3}};
  cudaStream_t stream = sample.memory.stream();
  const launchfit::cudart::Graph graph{
      stream, [&] {
        EXPECT_EQ(helmholtz(library(), sample.shape, sample.on_gpu, stream).parameters,
                  tuned.parameters);
      }};
  EXPECT_EQ(apply(sample).parameters, tuned.parameters);
  EXPECT_EQ(tunings(), 1);
}

TEST_F(GpuFamilies, APipelineThatCallsTheLibraryIsTunedWhileAnotherThreadWaitsToTune) {
  const detail::HelmholtzSample waiting{{3, 20}};
  const detail::TransposeSample sample{{{40, 50}}};
  std::jthread other;
  TuningProblem pipeline{.name = "Pipeline"};
  pipeline.space.add("only", std::vector{1});
  pipeline.launch = [&](const Variant& /*variant*/, cudaStream_t stream) {
    if (!other.joinable()) {
      other = std::jthread{[&] { EXPECT_EQ(apply(waiting).origin, Origin::Tuned); }};
      std::this_thread::sleep_for(std::chrono::milliseconds{200});
    }
    transpose(library(), sample.shape, sample.input, sample.output, stream);
  };
  EXPECT_TRUE(tune(*service, pipeline).winner);
}

using GpuHugeArrays = GpuFamilies;

TEST_F(GpuHugeArrays, TransposesReachPastTwoToThe32Elements) {
  const ProblemSize size{2053, 1031, 2039};
  const std::int64_t count = size.x * size.y * size.z;
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  if (std::cmp_less(free, 9 * count)) GTEST_SKIP() << "the GPU has too little memory";
  const KernelCode code{*service, R"(
      unsigned word(long long i) { return i * 0x9e3779b97f4a7c15ULL >> 32; }
      __global__ void visit(unsigned* words, long long nx, long long ny, long long nz, long long sx,
                            long long sy, long long sz, unsigned* misses) {
        for (long long i = blockIdx.x * 256LL + threadIdx.x; i < nx * ny * nz; i += gridDim.x * 256LL) {
          unsigned& at = words[i % nx * sx + i / nx % ny * sy + i / nx / ny * sz];
          if (misses == nullptr) at = word(i);
          if (at != word(i)) atomicOr(misses, 1);
        }
      })"};
  const CompiledVariant visit = code.load("visit", {{}, {linear(8192, 256)}});
  detail::SampleMemory memory;
  auto* const input = memory.allocate<unsigned>(static_cast<std::size_t>(count));
  auto* const output = memory.allocate<unsigned>(static_cast<std::size_t>(count));
  const auto [x, y, z] = size;
  const auto misses_in = [&](unsigned* words, const ProblemSize& step, unsigned* misses) {
    visit.launch(memory.stream(), words, size.x, size.y, size.z, step.x, step.y, step.z, misses);
    return misses == nullptr ? 0 : memory.download(misses, 1).front();
  };
  misses_in(input, {1, x, x * y}, nullptr);
  for (const auto& [permutation, step] : {std::pair{Permutation::YXZ, ProblemSize{y, 1, y * x}},
                                          {Permutation::ZXY, {z, z * x, 1}},
                                          {Permutation::YZX, {y * z, 1, y}},
                                          {Permutation::ZYX, {z * y, z, 1}}}) {
    EXPECT_EQ(misses_in(output, step, memory.upload(std::vector{0U})), 1);
    transpose(library(), {size, 4, permutation}, input, output, memory.stream());
    EXPECT_EQ(misses_in(output, step, memory.upload(std::vector{0U})), 0);
  }
}

}  // namespace
}  // namespace launchfit::test
