#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include <launchfit/kernel_handle.hpp>
#include "kernels/gpu_resources.hpp"
#include "tests/gpu/kernels.hpp"

namespace launchfit::test {

using launchfit::cudart::check;

/// A stream, and counters that each launch on it adds 1 to.
class Lane {
 public:
  static constexpr int count = 2'000'000;

  Lane() {
    check(cudaMemsetAsync(counters_.values, 0, count * sizeof(int), stream()), "clearing");
    wait();
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  void wait() const { check(cudaStreamSynchronize(stream()), "waiting"); }

  void launch(const LaunchConfiguration& sizes) {
    launchfit::cudart::launch(reinterpret_cast<const void*>(gpu::increment()), sizes.grid_x,
                              sizes.block_x, &counters_, false, stream());
    ++launches;
    seen.emplace(sizes.grid_x, sizes.block_x);
  }

  void launch_through(const KernelHandle& handle) {
    handle.launch(stream(), {}, 0, [this](const Launch& sizes) { launch(sizes); });
  }

  /// What `enqueue` launches is not counted, since it does not run.
  template <typename Enqueue>
  cudaGraph_t capture(const Enqueue& enqueue) {
    const int before = launches;
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal), "capturing");
    enqueue();
    check(cudaStreamEndCapture(stream(), &graph), "capturing");
    launches = before;
    return graph;
  }

  [[nodiscard]] bool counted_every_launch_once() const {
    std::vector<int> values(count);
    check(cudaMemcpyAsync(values.data(), counters_.values, count * sizeof(int),
                          cudaMemcpyDeviceToHost, stream()),
          "copying");
    wait();
    return values == std::vector<int>(count, launches);
  }

  int launches = 0;
  std::set<std::pair<int, int>> seen;

 private:
  launchfit::cudart::Stream stream_ = launchfit::cudart::make_stream();
  launchfit::cudart::Memory memory_;
  gpu::Counters counters_{memory_.allocate<int>(count), count};
};

}  // namespace launchfit::test
