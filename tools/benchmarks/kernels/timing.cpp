#include <algorithm>
#include <cmath>

#include "tools/benchmarks/kernels/parts.hpp"

namespace launchfit::benchmarks {

std::vector<double> time_in_turns(const std::vector<Call>& calls, cudaStream_t stream,
                                  const Repeats& repeats) {
  std::vector<Call> batches;
  for (const Call& call : calls) {
    call();
    batches.emplace_back([&] {
      for (int i = 0; i < repeats.calls; ++i) call();
    });
    if (repeats.as_graph) batches.back() = cudart::Graph{stream, batches.back()};
  }
  cudart::Timer timer;
  std::vector<std::vector<double>> times(calls.size());
  for (int round = -1; round < repeats.rounds; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      // The clock starts behind a running call, so an idle GPU's wait for the host is not timed.
      calls[i]();
      const double time_us = timer.time_us(stream, batches[i]) / repeats.calls;
      if (round >= 0) times[i].push_back(time_us);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

Call copy_call(void* to, const void* from, std::int64_t bytes, cudaStream_t stream) {
  return [=] {
    cudart::check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes),
                                  cudaMemcpyDeviceToDevice, stream),
                  "copying");
  };
}

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

LargeCopy::LargeCopy(detail::SampleMemory& memory) {
  char* const halves = memory.allocate<char>(2 * copied);
  call = copy_call(halves, halves + copied, copied, memory.stream());
}

}  // namespace launchfit::benchmarks
