#include "tools/benchmarks/learning/bench.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <latch>
#include <random>
#include <set>

namespace launchfit::benchmarks {

using cudart::check;

Bench::Bench(int most_items, int streams) {
  const auto items = static_cast<std::size_t>(std::max(most_items, assorted::buffer_items));
  std::vector<std::uint32_t> numbers(items);
  std::ranges::generate(numbers, std::mt19937{1});
  auto* const random = memory_.allocate<std::uint32_t>(items);
  check(cudaMemcpy(random, numbers.data(), items * sizeof *random, cudaMemcpyHostToDevice),
        "copying");
  for (int i = 0; i < streams; ++i) {
    streams_.push_back(cudart::make_stream());
    work_.push_back({0, random, memory_.allocate<float>(items), memory_.allocate<unsigned>(items)});
    for (const KernelInfo& kernel : assorted::kernels()) {
      launch(kernel, occupancy_sizes(kernel, kernel.items), kernel.items, i);
    }
    wait(i);
  }
}

void Bench::launch(const KernelInfo& kernel, Sizes sizes, int items, int stream) {
  assorted::Work work = work_[static_cast<std::size_t>(stream)];
  work.items = items;
  cudart::launch(kernel.pointer, sizes.grid, sizes.block, &work, kernel.cooperative,
                 streams_[static_cast<std::size_t>(stream)].get());
}

void Bench::wait(int stream) {
  check(cudaStreamSynchronize(streams_[static_cast<std::size_t>(stream)].get()), "running");
}

double Bench::time_alone(const KernelInfo& kernel, Sizes sizes, double spread) {
  constexpr int launches = 20;
  cudaStream_t stream = streams_.front().get();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "capturing");
  for (int i = 0; i < launches; ++i) {
    const double place = (i * 7 % launches + 0.5) / launches;
    launch(kernel, sizes, static_cast<int>(kernel.items * (1 + spread * (2 * place - 1))));
  }
  check(cudaStreamEndCapture(stream, &graph), "capturing");
  check(cudaGraphInstantiate(&executable, graph), "instantiating");
  const auto replay = [&] { check(cudaGraphLaunch(executable, stream), "replaying"); };
  replay();
  const double time_us = timer_.time_us(stream, replay);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  return time_us / launches;
}

double Bench::run_crowd(const KernelInfo& kernel, const std::function<Sizes()>& choose,
                        const std::function<bool(int)>& go_on) {
  std::latch ready{crowd + 1};
  const auto work = [&](int stream) {
    cudaFree(nullptr);
    ready.arrive_and_wait();
    // Streams in step would find one another's reads in the cache, which a long job's do not.
    launch(kernel, choose(), kernel.items / crowd * (stream + 1), stream);
    int launches = 0;
    while (go_on(launches)) {
      for (int i = 0; i < 4; ++i, ++launches) launch(kernel, choose(), kernel.items, stream);
      wait(stream);
    }
    return launches;
  };
  std::vector<std::future<int>> threads(crowd);
  for (int stream = 0; std::future<int> & thread : threads) {
    thread = std::async(std::launch::async, work, stream++);
  }
  ready.arrive_and_wait();
  const auto start = std::chrono::steady_clock::now();
  double launches = (crowd + 1) / 2.0;
  for (std::future<int>& thread : threads) launches += thread.get();
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / launches;
}

std::vector<Sizes> Bench::all_sizes(const KernelInfo& kernel, int items) {
  int sm_count = 0;
  cudaFuncAttributes attributes{};
  check(cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0), "counting SMs");
  check(cudaFuncGetAttributes(&attributes, kernel.pointer), "reading a kernel's limits");
  std::set<Sizes> all;
  for (int block = 32; block <= attributes.maxThreadsPerBlock; block += block < 128 ? 32 : 64) {
    int per_sm = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel.pointer, block, 0),
          "sizing");
    const int wave = per_sm * sm_count;
    const int needed = (items + block - 1) / block;
    const int most = kernel.cooperative ? std::min(wave, needed) : needed;
    for (const double waves :
         {1 / 128., 1 / 64., 1 / 32., 1 / 16., .125, .25, .5, .75, 1., 2., 4., 8., 16.}) {
      all.insert({std::clamp(static_cast<int>(waves * wave), 1, most), block});
    }
    all.insert({most, block});
  }
  return {all.begin(), all.end()};
}

Sizes Bench::occupancy_sizes(const KernelInfo& kernel, int items) {
  Sizes sizes;
  check(cudaOccupancyMaxPotentialBlockSize(&sizes.grid, &sizes.block,
                                           static_cast<const void*>(kernel.pointer)),
        "sizing");
  sizes.grid = std::min(sizes.grid, (items + sizes.block - 1) / sizes.block);
  return sizes;
}

}  // namespace launchfit::benchmarks
