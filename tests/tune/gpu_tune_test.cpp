// What the stand-in driver cannot show.

#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

class GpuTune : public WithTuning {
 protected:
  void SetUp() override { use_real_gpu(); }
};

TEST_F(GpuTune, TemplatesHeadersHalvesAndLargeSharedMemoryWork) {
  folder.write("gain.cuh", "#include <cuda_fp16.h>\n__constant__ float gain[2];");
  folder.write("reverse.cu", R"(#include "gain.cuh"
    template <typename T, int Items> __global__ void reverse(__half* out, const T* in) {
      extern __shared__ T items[];
      for (int i = threadIdx.x; i < Items; i += blockDim.x) items[i] = in[i % 100];
      __syncthreads();
      if (threadIdx.x < 100) out[threadIdx.x] = items[Items - 1 - threadIdx.x] * gain[1];
    })");
  folder.write("p.yaml", R"(
kernel: reverse<double, ITEMS>
source: reverse.cu
parameters: {ITEMS: [100, 25000, 30000]}
block: 128
grid: 1
shared_bytes: 8 * ITEMS
arguments:
  out: {type: half, size: 100, access: write, reference: (99 - i) * 1.5, tolerance: {absolute: 0}}
  in: {type: double, size: 100, fill: i}
  gain: {type: float, size: 2, fill: i + 0.5, memory: constant}
)");
  const Outcome outcome = run(tune_with({}));
  EXPECT_THAT(outcome.out,
              says("2  measured", "ITEMS=30000", "240000 dynamic", "the problem's references"))
      << outcome.err;
}

TEST_F(GpuTune, VariablesAreFilledAndRestoredHoweverTheyAreDeclared) {
  folder.write("k.cu", R"(static __constant__ float a;
    namespace { __device__ float b; }
    namespace outer::inner { __constant__ float c[2]; }
    template <typename T> __device__ T d;
    __managed__ float e;
    extern "C" { __device__ float result; }
    __global__ void k(float* out) {
      static float f;
      *out = result = a + b++ + outer::inner::c[1] + d<float>++ + e++ + f++;
    })");
  folder.write("p.yaml", R"(
kernel: k
source: k.cu
parameters: {UNREAD: 1}
block: 1
grid: 1
arguments:
  out: {type: float, size: 1, access: write, reference: 63}
  a: {type: float, size: 1, fill: 1, memory: constant}
  b: {type: float, size: 1, fill: 2, memory: device}
  inner::c: {type: float, size: 2, fill: 4 * i, memory: constant}
  d<float>: {type: float, size: 1, fill: 8, memory: device}
  e: {type: float, size: 1, fill: 16, memory: device}
  f: {type: float, size: 1, fill: 32, memory: device}
  result: {type: float, size: 1, access: write, reference: 63, memory: device}
)");
  EXPECT_EQ(run_for_json(tune_with({}))["outputs"],
            (nlohmann::json{{"out", "reference"}, {"result", "reference"}}));
}

TEST_F(GpuTune, KernelTunersDialectRuns) {
  folder.write("p.json", kernel_tuner_problem);
  folder.write("sum.cu", R"(__constant__ float taps[9];
    __global__ void sum(float* out, float* work, const float* also_taps) {
      #pragma unroll loop_unroll_factor_k
      for (int k = 0; k < tile; ++k) {
        const int x = (blockIdx.x * block_size_x + threadIdx.x) * tile + k;
        const int i = blockIdx.y * 1000 + x;
        if (taps[3] != also_taps[3] || gridDim.x != grid_size_x) __trap();
        if (x < 1000) out[i] = (work[i] += 1) * taps[3];
      }
    })");
  const auto report = run_for_json({"tune", "p.json"});
  EXPECT_EQ(report["fates"]["measured"], 12);
  EXPECT_EQ(report["checked_against"], "default");
}

TEST_F(GpuTune, KttsDialectRuns) {
  folder.write("p.json", ktt_problem);
  folder.write("scale.cu", R"(
    template <typename T, int N> __global__ void scale(T* out, const float2* in, T*, long long big) {
      if (threadIdx.x < 8) out[threadIdx.x] = threadIdx.x * GAIN * in[0].y * (big % 2) * 1.005f;
    })");
  const auto report = run_for_json({"tune", "p.json"});
  EXPECT_EQ(report["fates"]["measured"], 2);
  EXPECT_EQ(report["fates"]["wrong"], 2);
  EXPECT_EQ(report["best"]["parameters"]["GAIN"], 2.0);
}

TEST_F(GpuTune, TheExampleIsTunedAndThenServedAtRunTime) {
  const std::string problem = project_file("examples/convolution/convolution.yaml");
  const auto blur = [&] {
    return run_program(
        folder, {fs::path{LAUNCHFIT_COMMAND}.replace_filename("example_blur"), problem}, variables);
  };
  EXPECT_THAT(blur().out, says("(trial)", "0.500"));
  EXPECT_EQ(
      run_for_json({"tune", problem, "--budget", "8", "--size", "3840x2160"})["fates"]["measured"],
      8);
  EXPECT_THAT(blur().out, says("(tuned)", "0.500"));
}

}  // namespace
}  // namespace launchfit::test
