#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <utility>

#include "kernels/clustering/reference.hpp"
#include "tools/demo/demo.hpp"

namespace launchfit::tools {
namespace {

using namespace clustering;

struct Sample {
  std::vector<float> energies;
  Clusters expected;
};

/// Making an event takes the CPU far longer than clustering it takes the GPU, so a few are reused.
std::vector<Sample> make_samples(const Calorimeter& calorimeter, int events) {
  constexpr int most_samples = 32;
  std::vector<Sample> samples;
  for (int seed = 0; seed < std::min(events, most_samples); ++seed) {
    std::vector<float> energies = make_event(calorimeter, static_cast<std::uint32_t>(seed));
    Clusters expected = cluster_on_cpu(calorimeter, energies);
    samples.push_back({std::move(energies), std::move(expected)});
  }
  return samples;
}

}  // namespace

DemoRun run_clustering(const IKernelSizeOptimizer& optimizer, const Calorimeter& calorimeter,
                       int events, int threads) {
  const std::vector<Sample> samples = make_samples(calorimeter, events);
  std::deque<Pipeline> pipelines;
  for (int i = 0; i < threads; ++i) {
    pipelines.emplace_back(optimizer, calorimeter).process(samples.front().energies);
  }

  std::atomic<std::size_t> next_event{0};
  const auto work = [&](Pipeline& pipeline) -> std::optional<std::string> {
    for (std::size_t event = next_event++; std::cmp_less(event, events); event = next_event++) {
      const Sample& sample = samples[event % samples.size()];
      if (const auto wrong = first_difference(pipeline.process(sample.energies), sample.expected)) {
        return fmt::format("event {} has {}", event, *wrong);
      }
    }
    return std::nullopt;
  };

  DemoRun run;
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<std::optional<std::string>>> workers;
  workers.reserve(pipelines.size());
  for (Pipeline& pipeline : pipelines) {
    workers.push_back(std::async(std::launch::async, work, std::ref(pipeline)));
  }
  for (auto& worker : workers) {
    if (auto mismatch = worker.get(); !run.mismatch) run.mismatch = std::move(mismatch);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  run.events_per_second = events / elapsed.count();

  for (const Sample& sample : samples) pipelines.front().process(sample.energies, &run.times_us);
  run.seen = pipelines.front().seen_sizes();
  return run;
}

}  // namespace launchfit::tools
