// The service on a real GPU: its answers are launched.

#include <cuda_runtime.h>

#include <thread>

#include "kernels/gpu_resources.hpp"
#include "tests/gpu/kernels.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

class GpuLaunch : public WithOptions {
 protected:
  void SetUp() override {
    const cudaError_t started = cudaGetDeviceProperties(&device, 0);
    if (cudart::means_no_gpu(started)) GTEST_SKIP() << "there is no GPU";
    ASSERT_EQ(started, cudaSuccess);
  }

  KernelHandle add(gpu::Kernel kernel, const KernelLimits& limits = {}) {
    if (!service) service = std::make_unique<Service>(options);
    return service->add_kernel("Tool", next_index_++, kernel, limits);
  }

  /// Checks that the launch succeeds and that every thread of it runs.
  static void expect_to_run(gpu::Kernel kernel, const Launch& launch, bool cooperative = false) {
    SCOPED_TRACE(::testing::Message() << launch << " with " << launch.shared_bytes << " bytes");
    const auto extent = [](int x, int y, int z) {
      return dim3{static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
    };
    const dim3 grid = extent(launch.grid_x, launch.grid_y, launch.grid_z);
    const dim3 block = extent(launch.block_x, launch.block_y, launch.block_z);
    const auto bytes = static_cast<std::size_t>(launch.shared_bytes);
    gpu::Tally* tally = nullptr;
    ASSERT_EQ(cudaMalloc(&tally, sizeof *tally), cudaSuccess);
    cudaMemset(tally, 0, sizeof *tally);
    void* argument = static_cast<void*>(&tally);
    const void* const pointer = reinterpret_cast<const void*>(kernel);
    EXPECT_EQ(cooperative ? cudaLaunchCooperativeKernel(pointer, grid, block, &argument, bytes)
                          : cudaLaunchKernel(pointer, grid, block, &argument, bytes),
              cudaSuccess);
    gpu::Tally counted{};
    EXPECT_EQ(cudaMemcpy(&counted, tally, sizeof counted, cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_EQ(counted.threads, 1ULL * grid.x * grid.y * grid.z * block.x * block.y * block.z);
    cudaFree(tally);
  }

  [[nodiscard]] int most_shared() const { return static_cast<int>(device.sharedMemPerBlockOptin); }

  cudaDeviceProp device{};
  std::unique_ptr<Service> service;

 private:
  int next_index_ = 0;
};

TEST_F(GpuLaunch, OneCallLaunchesEachInstanceOfATemplateUnderItsOwnSymbol) {
  service = std::make_unique<Service>(options);
  std::vector<int> values(100'003);
  gpu::Counters counters{nullptr, static_cast<int>(values.size())};
  const std::size_t bytes = values.size() * sizeof(int);
  ASSERT_EQ(cudaMalloc(&counters.values, bytes), cudaSuccess);
  cudaMemset(counters.values, 0, bytes);
  EXPECT_EQ(gpu::add_in_one_call<1>(*service, counters), cudaSuccess);
  EXPECT_EQ(gpu::add_in_one_call<10>(*service, counters), cudaSuccess);
  EXPECT_EQ(gpu::add_in_one_call<1>(*service, counters), cudaSuccess);
  cudaMemcpy(values.data(), counters.values, bytes, cudaMemcpyDeviceToHost);
  cudaFree(counters.values);
  EXPECT_THAT(values, ::testing::Each(12));
  service->finalize();
  ASSERT_EQ(saved().size(), 2U);
  EXPECT_THAT(saved().at(0).tool, says("for_each_kernel<", "Add<1"));
}

TEST_F(GpuLaunch, OneCallMakesACooperativeLaunchWithItsSharedMemory) {
  service = std::make_unique<Service>(options);
  gpu::Tally* tally = nullptr;
  ASSERT_EQ(cudaMalloc(&tally, sizeof *tally), cudaSuccess);
  cudaMemset(tally, 0, sizeof *tally);
  EXPECT_EQ(gpu::synchronise_in_one_call(*service, tally, most_shared()), cudaSuccess);
  gpu::Tally counted{};
  EXPECT_EQ(cudaMemcpy(&counted, tally, sizeof counted, cudaMemcpyDeviceToHost), cudaSuccess);
  cudaFree(tally);
  EXPECT_EQ(counted.threads, 1024ULL * static_cast<unsigned>(device.multiProcessorCount));
}

TEST_F(GpuLaunch, StartingSizesAreTheOccupancyApis) {
  for (const gpu::Kernel kernel :
       {gpu::plain(), gpu::bounded_to_256(), gpu::many_registers(), gpu::static_shared_20000()}) {
    const KernelHandle handle = add(kernel);
    for (const int bytes : {0, 4096, 29'152, 29'153, 49'152, 49'153, most_shared() - 20'000}) {
      const Launch launch = handle.lookup({}, bytes);
      int grid = 0;
      int block = 0;
      cudaOccupancyMaxPotentialBlockSize(&grid, &block, reinterpret_cast<const void*>(kernel),
                                         static_cast<std::size_t>(bytes));
      EXPECT_EQ(launch, linear(grid, block)) << bytes;
      expect_to_run(kernel, launch);
    }
    EXPECT_THROW(std::ignore = handle.lookup({}, most_shared() + 1), LaunchLimitError);
  }
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(GpuLaunch, CooperativeGridsAreResidentAtAnySharedMemory) {
  const gpu::Kernel kernel = gpu::grid_synchronising();
  for (const KernelLimits& limits : {KernelLimits{.max_block = 64, .cooperative = true},
                                     {.shared_bytes_per_thread = 12, .cooperative = true}}) {
    const KernelHandle handle = add(kernel, limits);
    for (int bytes = 0; bytes < most_shared() - 384; bytes += 1 + bytes / 9) {
      expect_to_run(kernel, handle.lookup({}, bytes), true);
    }
  }
}

TEST_F(GpuLaunch, IllegalBandsAreRefusedAndLaunchesSucceed) {
  input({entry({{band(0, 100, 10, 512)}, {band(0, 100, 100'000, 256)}, {band(0, 100, 11, 96)}},
               "Tool", device.name)});
  const Launch bounded = add(gpu::bounded_to_256()).lookup();
  const Launch cooperative = add(gpu::grid_synchronising(), {.cooperative = true}).lookup();
  const Launch legal = add(gpu::plain()).lookup();
  EXPECT_THAT(log, ElementsAre(says("input.json", "kernels[0][0]", "limit of 256"),
                               says("input.json", "kernels[1][0]", "resident at once")));
  EXPECT_EQ(legal, linear(11, 96));
  expect_to_run(gpu::bounded_to_256(), bounded);
  expect_to_run(gpu::grid_synchronising(), cooperative, true);
  expect_to_run(gpu::plain(), legal);
}

TEST_F(GpuLaunch, ClusterKernelsGetLegalGridsOrARefusal) {
  if (device.major < 9) GTEST_SKIP() << "this GPU has no clusters";
  input({entry({{band(0, 100, 6, 128)}}, "Tool", device.name)});
  for (const bool cooperative : {false, true}) {
    const KernelHandle handle = add(gpu::clusters_of_4(), {.cooperative = cooperative});
    for (const int items : {1, 5000, INT_MAX}) {
      for (const int bytes : {0, 150'000}) {
        expect_to_run(gpu::clusters_of_4(), handle.lookup(items, bytes), cooperative);
      }
    }
  }
  EXPECT_THAT(log, ElementsAre(says("not a multiple of the kernel's 4x1x1 clusters")));
  EXPECT_THAT(thrown<LaunchLimitError>([&] { return add(gpu::clusters_of_16()).lookup(); }),
              says("cluster of 16", "NonPortable"));
}

TEST_F(GpuLaunch, ShapedBlocksRun) {
  for (const gpu::Kernel kernel : {gpu::plain(), gpu::many_registers()}) {
    const KernelHandle handle = add(kernel, {.coverage = Coverage::ThreadPerItem, .dimensions = 3});
    expect_to_run(kernel, handle.lookup({100, 50, 9}));
    expect_to_run(kernel, handle.lookup({1, 3'000'000, 1}));
  }
}

TEST_F(GpuLaunch, TheHostsPendingErrorIsLeftAsItWas) {
  const KernelHandle no_kernel = add([](gpu::Tally*) {});
  for (const cudaError_t pending : {cudaSuccess, cudaErrorInvalidDevice}) {
    cudaGetLastError();
    if (pending != cudaSuccess) cudaSetDevice(999);
    EXPECT_GT(add(gpu::plain()).lookup({}, 60'000).grid_x, 0);
    EXPECT_THAT(thrown<DeviceError>([&] { return no_kernel.lookup(); }), says("__global__"));
    EXPECT_TRUE(service->finalize());
    EXPECT_EQ(cudaGetLastError(), pending);
  }
}

TEST_F(GpuLaunch, AFirstLookUpDoesNotSpoilAGraphCapture) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&stream);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_GT(add(gpu::many_registers()).lookup({}, 60'000).grid_x, 0);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST_F(GpuLaunch, AnswersStayLegalAfterADeviceReset) {
  const KernelHandle handle = add(gpu::plain());
  expect_to_run(gpu::plain(), handle.lookup({}, most_shared()));
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  EXPECT_GT(add(gpu::bounded_to_256()).lookup().grid_x, 0);
  expect_to_run(gpu::plain(), handle.lookup({}, most_shared()));
  EXPECT_TRUE(service->finalize());
  EXPECT_EQ(
      saved().at(0).kernels.at(1).symbol,
      "launchfit::test::gpu::(anonymous namespace)::bounded_kernel(launchfit::test::gpu::Tally*)");
}

TEST_F(GpuLaunch, ColdThreadsMayAskAtOnce) {
  const KernelHandle handle = add(gpu::static_shared_20000());
  std::vector<std::jthread> threads(16);
  for (int i = 0; std::jthread & thread : threads) {
    thread = std::jthread{[&, bytes = 2500 * i++] {
      expect_to_run(gpu::static_shared_20000(), handle.lookup({}, bytes));
    }};
  }
}

TEST_F(GpuLaunch, ALateForkGetsANamedError) {
  const KernelHandle handle = add(gpu::plain());
  const auto late_child = [&] { EXPECT_THROW(std::ignore = handle.lookup(), ForkError); };
  EXPECT_EQ(in_child(late_child), 0) << "the host's runtime started CUDA";
  expect_to_run(gpu::plain(), handle.lookup());
  EXPECT_EQ(in_child(late_child), 0) << "the handle is warm";
}

}  // namespace
}  // namespace launchfit::test
