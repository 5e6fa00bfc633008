// Types, structs, textures and kinds of launch on a real GPU.

#include <spdlog/fmt/fmt.h>

#include <set>

#include <launchfit/service.hpp>
#include <launchfit/source_kernel.hpp>
#include "gpu/cuda_driver.hpp"
#include "tests/tune/with_tuning.hpp"

namespace launchfit::test {
namespace {

class GpuLaunches : public WithTuning {
 protected:
  void SetUp() override { use_real_gpu(); }

  void write_problem(const std::string& source, const std::string& problem) {
    folder.write("k.cu", source);
    folder.write("p.yaml", "kernel: k\nsource: k.cu\nsearch: exhaustive\n" + problem);
  }

  /// The fate of each configuration, after the value of that parameter.
  std::string fates_by(const char* parameter) {
    fs::remove(folder / "p.journal");
    const Outcome outcome = run(tune_with({}));
    std::set<std::string> fates;
    for (const auto& record : records()) {
      const auto& value = record["parameters"][parameter];
      fates.insert((value.is_string() ? value.get<std::string>() : value.dump()) + " " +
                   record.value("fate", ""));
    }
    std::string text;
    for (const std::string& fate : fates) text += (text.empty() ? "" : ", ") + fate;
    report = outcome.out + outcome.err;
    return text;
  }

  std::string report;
};

constexpr const char* narrow_headers =
    "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include <cuda_fp8.h>\n";

TEST_F(GpuLaunches, NarrowTypesHaveTolerancesThatFitThem) {
  for (const char* const type : {"__nv_bfloat16", "__nv_fp8_e4m3", "__nv_fp8_e5m2"}) {
    write_problem(narrow_headers + ("using Real = " + std::string{type}) + R"(;
      __global__ void k(Real* out, const Real* in, Real gain) {
        out[threadIdx.x] = Real(float(in[threadIdx.x]) * float(gain) * (WAY == 1 ? 1.004F : WAY == 2 ? 2 : 1));
      })",
                  fmt::format(R"(parameters: {{WAY: [0, 1, 2]}}
block: 1000
grid: 1
arguments:
  out: {{type: {0}, size: 1000, access: write, reference: 1.5 * (i % 4)}}
  in: {{type: {0}, size: 1000, fill: i % 4}}
  gain: {{type: {0}, value: 1.5}})",
                              type));
    EXPECT_EQ(fates_by("WAY"), "0 measured, 1 measured, 2 wrong") << type << report;
  }
}

TEST_F(GpuLaunches, AParameterChoosesTheTypeOfInputsOutputsAndScalars) {
  write_problem(narrow_headers + std::string{R"(
    __global__ void k(REAL* y, const REAL* x, REAL gain, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n + (FAULT == 2) && (FAULT != 1 || i != 77)) y[i] = double(y[i]) + double(gain) * double(x[i]);
    })"},
                R"(parameters: {REAL: [double, float, half, nv_bfloat16], FAULT: 0}
problem_size: {n: 100003}
block: 128
arguments:
  y: {type: REAL, size: n, fill: normal, access: read_write}
  x: {type: REAL, size: n, fill: normal}
  gain: {type: REAL, value: 1.5}
  n: {type: int, value: n})");
  EXPECT_EQ(fates_by("REAL"),
            "double measured, float measured, half measured, nv_bfloat16 measured")
      << report;
  edit("FAULT: 0}", "FAULT: [0, 1, 2]}\nconstraints: [FAULT == 0 or REAL == 'half']");
  EXPECT_EQ(fates_by("FAULT"), "0 measured, 1 wrong, 2 failed") << report;
  edit("FAULT: [0, 1, 2]", "FAULT: 0");
  edit("read_write", "read_write, tolerance: {absolute: 0.015}");
  EXPECT_EQ(fates_by("REAL"), "double measured, float measured, half measured, nv_bfloat16 wrong")
      << report;
}

TEST_F(GpuLaunches, StructsHoldVectorsAndPointAtOtherArguments) {
  write_problem(
      R"(struct View { char tag; const float* data; int3 shape; float4 gain; float* own; };
    __global__ void k(const float* x, View view) {
      const int i = threadIdx.x;
      view.own[i] = view.data == x ? view.data[i] * view.gain.w + view.shape.z + view.tag + FAULT : 0;
    })",
      R"(parameters: {FAULT: [0, 1]}
block: 100
grid: 1
arguments:
  x: {type: float, size: 100, fill: i}
  view:
    fields:
      tag: {type: char, value: 5}
      data: {points_at: x}
      shape: {type: int3, value: 10 * i}
      gain: {type: float4, value: i}
      own: {type: float, size: 100, access: write, reference: 3 * i + 25})");
  EXPECT_EQ(fates_by("FAULT"), "0 measured, 1 wrong") << report;
}

TEST_F(GpuLaunches, TexturesOfEachShapeGiveTheirValues) {
  write_problem(R"(using Texture = cudaTextureObject_t;
    __global__ void k(float* out, Texture flat, Texture line, Texture plane, Texture box) {
      out[0] = tex1Dfetch<int2>(flat, 3).y;
      out[1] = tex1D<float>(line, 1.25F);
      out[2] = tex2D<unsigned char>(plane, 2, 1) + tex2D<unsigned char>(plane, -1, 1);
      out[3] = tex3D<float>(box, 1, 2, 9) + FAULT;
    })",
                R"(parameters: {FAULT: [0, 1]}
block: 1
grid: 1
arguments:
  out: {type: float, size: 4, access: write, reference: "[7, 1.5, 7, 21][i]"}
  flat: {type: int2, size: 8, fill: i, texture: {}}
  line: {type: float, fill: i, texture: {extents: 8, filter: linear, address: wrap, normalized: true}}
  plane: {type: uint8, fill: i, texture: {extents: [5, 3], address: border}}
  box: {type: half, fill: i, texture: {extents: [4, 3, 2]}})");
  EXPECT_EQ(fates_by("FAULT"), "0 measured, 1 wrong") << report;
}

TEST_F(GpuLaunches, ACooperativeKernelIsNamedAsThatAndItsGridMustBeResident) {
  write_problem(R"(#include <cooperative_groups.h>
    __global__ void k(int* out) {
      out[blockIdx.x] = 1;
      cooperative_groups::this_grid().sync();
      if (blockIdx.x == 0) out[0] = out[gridDim.x - 1] + 1;
    })",
                "parameters: {BLOCKS: [8, 100000]}\nblock: 1\ngrid: BLOCKS\narguments: {out: "
                "{type: int, size: max(BLOCKS), fill: 0, access: write}}\n");
  EXPECT_EQ(fates_by("BLOCKS"), "100000 failed, 8 failed");
  EXPECT_THAT(report, says("cooperative: true"));
  edit("block:", "cooperative: true\nblock:");
  EXPECT_EQ(fates_by("BLOCKS"), "100000 illegal, 8 measured") << report;
}

TEST_F(GpuLaunches, GridsAreRoundedUpToClustersHoweverThoseAreGiven) {
  if (run_for_json({"device"}).at("clusterLaunch") == 0) GTEST_SKIP() << "no clusters";
  write_problem(R"(#include <cooperative_groups.h>
    __global__ void /*dims*/ k(int* out) {
      if (blockIdx.x == 0) *out = cooperative_groups::this_cluster().num_blocks() == CLUSTER && gridDim.x == (9 / CLUSTER + 1) * CLUSTER;
    })",
                "parameters: {CLUSTER: [1, 4, 16, 64]}\nproblem_size: 10\nblock: 1\ncluster: "
                "CLUSTER\narguments: {out: {type: int, size: 1, access: write, reference: 1}}\n");
  EXPECT_EQ(fates_by("CLUSTER"), "1 measured, 16 measured, 4 measured, 64 illegal") << report;
  edit("problem_size: 10", "grid: 10");
  edit("cluster: CLUSTER\n", "");
  edit("1, 4, 16, 64", "4, 8");
  edit("/*dims*/", "__cluster_dims__(CLUSTER)", "k.cu");
  EXPECT_EQ(fates_by("CLUSTER"), "4 measured, 8 measured") << report;
  const auto best = run_for_json(tune_with({}))["best"];
  const int grid = best["parameters"]["CLUSTER"] == 4 ? 12 : 16;
  EXPECT_EQ(best["grid_x"], grid);
  EXPECT_THAT(contents(folder / "sizes.json"), says(fmt::format("\"grid_multiple\": [{},", grid)));
}

TEST_F(GpuLaunches, AProgramLaunchesASequenceWithItsAttributes) {
  write_problem(R"(#include <cooperative_groups.h>
    #include <vector>
    __device__ int value;
    __global__ void k(int first) { cooperative_groups::this_grid().sync(); value = first; }
    __global__ void check(int wanted) { if (value != wanted) __trap(); })",
                "");
  folder.write("p.yaml", R"(source: k.cu
compiler: nvcc
parameters: {THREADS: 32}
arguments: {first: {type: int, value: 3}}
kernels: [{kernel: k, block: THREADS, grid: 2, cooperative: true}, {kernel: check, block: 1, grid: 1}])");
  ASSERT_EQ(fates_by("THREADS"), "32 measured") << report;
  EXPECT_EQ(in_child([&] {
              fs::current_path(folder.path());
              const Variable cache{"LAUNCHFIT_CACHE_DIR", "cache"};
              const Service service{{}};
              const SourceKernel source{"p.yaml"};
              EXPECT_THAT(thrown<ArgumentError>([&] { return source.variant_for(service); }),
                          says("sequence_for"));
              const std::vector<CompiledVariant> kernels = source.sequence_for(service);
              ASSERT_EQ(kernels.size(), 2U);
              EXPECT_EQ(kernels[0].variant().launch.origin, Origin::Tuned);
              const detail::CudaDriver& driver = detail::CudaDriver::get();
              const detail::DeviceScope scope{driver, driver.devices.front()};
              for (const CompiledVariant& kernel : kernels) kernel.launch(nullptr, 5);
              EXPECT_EQ(driver.synchronize_context(), CUDA_SUCCESS);
            }),
            0);
}

}  // namespace
}  // namespace launchfit::test
