#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <utility>

#include "kernels/clustering/reference.hpp"
#include "tools/demo/demo.hpp"

namespace launchfit::tools {

using namespace clustering;
using namespace std::chrono_literals;
using std::chrono::steady_clock;

namespace {

/// Long enough for the usage to follow the number of threads.
constexpr auto warm_up = 100ms;

}  // namespace

std::vector<Step> steps_in_use(const IKernelSizeOptimizer& optimizer) {
  const Step unused = optimizer.can_use_cooperative_groups() ? GrowOnce : GrowCooperatively;
  std::vector<Step> steps;
  for (std::size_t step = 0; step < StepCount; ++step) {
    if (step != unused) steps.push_back(static_cast<Step>(step));
  }
  return steps;
}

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

Crew::Crew(Service& service, const Calorimeter& calorimeter, const std::vector<Sample>& samples,
           int threads)
    : service_(service), samples_(samples) {
  for (int i = 0; i < threads; ++i) pipelines_.emplace_back(service, calorimeter);
  for (const Sample& sample : samples) on_gpu_.push_back(pipelines_.front().keep(sample.energies));
}

void Crew::check(int events) {
  run(
      [this](Pipeline& pipeline, std::size_t event) {
        compare(pipeline.process(samples_[event % samples_.size()].energies), event);
      },
      [events](std::size_t event) { return std::cmp_less(event, events); });
}

std::int64_t Crew::learn(std::int64_t most_events) {
  // With several threads, checking every event would leave the GPU with no crowd to learn from.
  const std::size_t events_to_a_check = pipelines_.size() == 1 ? 1 : 101;
  const auto start = steady_clock::now();
  std::atomic<bool> is_done{false};
  return run(
      [&](Pipeline& pipeline, std::size_t event) {
        pipeline.cluster(on_gpu_[event % on_gpu_.size()]);
        if (event % events_to_a_check == 0) compare(pipeline.result(), event);
        const auto elapsed = steady_clock::now() - start;
        if (elapsed > 30s || (elapsed > warm_up && event % 32 == 0 && has_learned_all()))
          is_done = true;
      },
      [&](std::size_t event) { return !is_done && std::cmp_less(event, most_events); });
}

double Crew::events_per_second(int least_events) {
  constexpr auto least_time = 400ms;
  const auto start = steady_clock::now() + warm_up;
  std::atomic<std::int64_t> counted{0};
  run(
      [&](Pipeline& pipeline, std::size_t event) {
        pipeline.cluster(on_gpu_[event % on_gpu_.size()]);
        if (steady_clock::now() > start) ++counted;
      },
      [&](std::size_t /*event*/) {
        return counted < least_events || steady_clock::now() < start + least_time;
      });
  return static_cast<double>(counted) /
         std::chrono::duration<double>{steady_clock::now() - start}.count();
}

Crew::Timing Crew::time_kernels() {
  if (const std::optional<int> usage = service_.usage()) service_.set_usage(*usage);
  Timing timing;
  for (const float* energies : on_gpu_) pipelines_.front().cluster(energies, &timing.times_us);
  timing.seen = pipelines_.front().seen_sizes();
  return timing;
}

std::int64_t Crew::run(const Task& task, const std::function<bool(std::size_t event)>& go_on) {
  std::atomic<std::size_t> next_event{0};
  const auto work = [&](Pipeline& pipeline) {
    std::int64_t done = 0;
    for (std::size_t event = next_event++; go_on(event); event = next_event++, ++done)
      task(pipeline, event);
    return done;
  };
  std::vector<std::future<std::int64_t>> workers;
  workers.reserve(pipelines_.size());
  for (Pipeline& pipeline : pipelines_) {
    workers.push_back(std::async(std::launch::async, work, std::ref(pipeline)));
  }
  std::int64_t done = 0;
  for (auto& worker : workers) done += worker.get();
  return done;
}

void Crew::compare(const Clusters& found, std::size_t event) const {
  if (const auto wrong = first_difference(found, samples_[event % samples_.size()].expected)) {
    throw Error(
        fmt::format("the GPU differs from the CPU reference: event {} has {}", event, *wrong));
  }
}

bool Crew::has_learned_all() const {
  return std::ranges::all_of(steps_in_use(service_), [this](Step step) {
    const Origin origin =
        service_.find_kernel(kernels()[step].tool, kernels()[step].index).best().origin;
    return origin == Origin::Learned || origin == Origin::Tuned || origin == Origin::Pinned;
  });
}

}  // namespace launchfit::tools
