#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include <launchfit/service.hpp>

namespace launchfit::benchmarks {

/// A line of the closing table: one benchmark's counter over another's.
struct Ratio {
  std::string title;
  std::string measured;
  std::string baseline;  ///< Empty to show the measured figure by itself.
  std::string counter;
  std::string target;
};

/// Each registers its benchmarks, and returns what to report about them.
std::vector<Ratio> add_lookup_benchmarks();
std::vector<Ratio> add_scale_benchmarks();

/// On the GPU if there is one, and otherwise on the described H100. It knows the demo's kernels.
std::unique_ptr<Service> make_service(Options options = {});

/// Of the device that those services serve.
std::string device_name();

/// Runs the benchmark's loop, and sets the counter "ns": wall time per call as one thread sees it.
/// The library's own figure divides by the number of threads in some versions and not in others.
template <typename Call>
void time_calls(benchmark::State& state, Call call) {
  auto iteration = state.begin();
  const auto end = state.end();  // Waits for the other threads.
  const auto start = std::chrono::steady_clock::now();
  for (; iteration != end; ++iteration) call();
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  state.counters["ns"] = {elapsed.count() / static_cast<double>(state.iterations()),
                          benchmark::Counter::kAvgThreads};
}

}  // namespace launchfit::benchmarks
