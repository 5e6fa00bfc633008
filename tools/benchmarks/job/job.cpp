#include "tools/benchmarks/job/job.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>
#include <random>

namespace launchfit::job {
namespace {

using cudart::check;

unsigned* zeroed(cudart::Memory& memory, std::size_t count) {
  auto* const values = memory.allocate<unsigned>(count);
  check(cudaMemset(values, 0, count * sizeof(unsigned)), "clearing");
  return values;
}

std::shared_ptr<unsigned> pinned() {
  unsigned* value = nullptr;
  check(cudaMallocHost(&value, sizeof *value), "allocating");
  return {value, cudaFreeHost};
}

int cells_of_event(int number) {
  constexpr int fewest = most_cells / 3;
  const auto scattered = static_cast<unsigned>(number) * 0x9e3779b9U;
  return fewest +
         static_cast<int>((scattered ^ scattered >> 16U) * 0x85ebca6bU % (most_cells - fewest));
}

}  // namespace

Sizer register_steps(IGPUKernelSizeOptimizer& optimizer, bool is_lean) {
  std::vector<void*> kernels;
  std::vector<int> most_threads;
  for (const Step& step : steps(is_lean)) {
    kernels.push_back(step.kernel);
    most_threads.push_back(most_cells / step.one_in);
  }
  const std::vector<int> no_hints(kernels.size());
  optimizer.register_kernels(tool_name, static_cast<int>(kernels.size()), kernels.data(),
                             no_hints.data(), no_hints.data(), most_threads.data());
  return [&optimizer](int step) { return optimizer.get_launch_configuration(tool_name, step); };
}

Job::Job(int threads, bool is_lean) : steps_(steps(is_lean)) {
  std::vector<unsigned> cells(most_cells);
  std::ranges::generate(
      cells, [random = std::mt19937{1}]() mutable { return static_cast<unsigned>(random()); });
  auto* const on_gpu = memory_.allocate<unsigned>(cells.size());
  check(cudaMemcpy(on_gpu, cells.data(), cells.size() * sizeof(unsigned), cudaMemcpyHostToDevice),
        "copying");
  for (int thread = 0; thread < threads; ++thread) {
    lanes_.push_back(
        {cudart::make_stream(),
         {on_gpu, zeroed(memory_, most_cells), zeroed(memory_, bin_count), zeroed(memory_, 1), 0},
         pinned()});
  }
  check(cudaDeviceSynchronize(), "setting up");
}

unsigned Job::run(int events, const Sizer& sizes_of) {
  std::atomic<int> next{0};
  std::vector<std::future<unsigned>> threads;
  threads.reserve(lanes_.size());
  for (const Lane& lane : lanes_) {
    threads.push_back(std::async(std::launch::async, [&] {
      unsigned sum = 0;
      for (int number = next++; number < events; number = next++)
        sum += run_event(lane, number, sizes_of);
      return sum;
    }));
  }
  unsigned sum = 0;
  for (std::future<unsigned>& thread : threads) sum += thread.get();
  return sum;
}

unsigned Job::run_event(const Lane& lane, int number, const Sizer& sizes_of) const {
  cudaStream_t stream = lane.stream.get();
  Event event = lane.event;
  void* argument = &event;
  check(cudaMemsetAsync(event.checksum, 0, sizeof(unsigned), stream), "clearing");
  for (int index = 0; index < std::ssize(steps_); ++index) {
    const Step& step = steps_[static_cast<std::size_t>(index)];
    if (step.runs == Step::Runs::Once && number != 0) continue;
    const bool is_empty = step.runs == Step::Runs::MostlyEmpty && number % 5 != 0;
    event.count = is_empty ? 0 : cells_of_event(number) / step.one_in;
    const CUDAKernelLaunchConfiguration sizes = sizes_of(index);
    const dim3 grid{static_cast<unsigned>((sizes.grid_x + step.grid_rows - 1) / step.grid_rows),
                    static_cast<unsigned>(step.grid_rows)};
    check(cudaLaunchKernel(step.kernel, grid, dim3{static_cast<unsigned>(sizes.block_x)}, &argument,
                           0, stream),
          "launching a kernel");
  }
  check(cudaMemcpyAsync(lane.result.get(), event.checksum, sizeof(unsigned), cudaMemcpyDeviceToHost,
                        stream),
        "copying");
  check(cudaStreamSynchronize(stream), "running an event");
  return *lane.result;
}

unsigned run_mixed_sizes(IGPUKernelSizeOptimizer& optimizer, int launches) {
  constexpr std::size_t most_items = 100'000'000;
  const KernelHandle handle = optimizer.add_kernel("Stream", 0, streaming_kernel());
  cudart::Memory memory;
  Event event{nullptr, zeroed(memory, most_items), nullptr, nullptr, 0};
  std::mt19937 random{2};
  std::uniform_real_distribution exponent{3.0, 8.0};
  for (int i = 0; i < launches; ++i) {
    event.count = static_cast<int>(std::pow(10, exponent(random)));
    const Launch sizes = handle.lookup(event.count);
    cudart::launch(reinterpret_cast<const void*>(streaming_kernel()), sizes.grid_x, sizes.block_x,
                   &event, false, nullptr);
    check(cudaStreamSynchronize(nullptr), "running a kernel");
  }
  std::vector<unsigned> values(1 << 20);
  check(cudaMemcpy(values.data(), event.values, values.size() * sizeof(unsigned),
                   cudaMemcpyDeviceToHost),
        "copying");
  return std::accumulate(values.begin(), values.end(), 0U);
}

}  // namespace launchfit::job
