#include "tools/benchmarks/stress/client.hpp"

#include <algorithm>

namespace launchfit::stress {

using cudart::check;

Options quiet_options(bool learns) {
  return {.output_sizes = false,
          .learn = learns,
          .log_level = LogLevel::Error,
          .use_environment = false,
          .learn_budget = 100};
}

Client::Client(int count)
    : counters_{memory_.allocate<int>(static_cast<std::size_t>(count)), count} {
  check(
      cudaMemsetAsync(counters_.values, 0, static_cast<std::size_t>(count) * sizeof(int), stream()),
      "clearing");
  wait();
}

void Client::enqueue(const LaunchConfiguration& sizes) {
  cudart::launch(reinterpret_cast<const void*>(add_one()), sizes.grid_x, sizes.block_x, &counters_,
                 false, stream());
}

void Client::launch(const LaunchConfiguration& sizes) {
  enqueue(sizes);
  ++launches_;
}

void Client::wait() const { check(cudaStreamSynchronize(stream()), "running a kernel"); }

int Client::learn(const KernelHandle& kernel) {
  int trials = 0;
  for (int i = 0; i < 4; ++i) {
    const Launch sizes = kernel.lookup();
    launch(sizes);
    trials += sizes.origin == Origin::Trial ? 1 : 0;
  }
  wait();
  return trials;
}

void Client::verify(int others) const {
  std::vector<int> values(static_cast<std::size_t>(counters_.count));
  check(cudaMemcpyAsync(values.data(), counters_.values, values.size() * sizeof(int),
                        cudaMemcpyDeviceToHost, stream()),
        "copying");
  wait();
  if (std::ranges::count(values, launches_ + others) != counters_.count) {
    throw Error("a launch did not run exactly once");
  }
}

}  // namespace launchfit::stress
