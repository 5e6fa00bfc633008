#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "tests/support/rig.hpp"

namespace launchfit::test {

/// Stands in for a GPU and its tracer. Its times are made up, to test decisions and nothing else.
class SimulatedGpu {
 public:
  static constexpr std::size_t lanes = 8;

  /// A launch takes the whole GPU, or else only its stream's lane.
  struct Cost {
    double time_us = 10;
    bool takes_all = true;
  };

  void launch(const DescribedKernel& kernel, const LaunchConfiguration& sizes, Cost cost,
              std::size_t stream = 0);

  /// Until the service has taken in every record, or has stopped tracing.
  void wait() const;

  [[nodiscard]] bool is_traced() const;
  [[nodiscard]] std::unique_ptr<detail::IPlatform> platform();

  std::atomic<bool> profiler_is_present{false};
  std::atomic<bool> is_capturing{false};
  std::atomic<bool> is_slow_to_start{false};
  /// Threads that are held up can make tracing stop and start again, so no count but 0 is certain.
  std::atomic<int> starts{0};
  std::atomic<std::uint32_t> launches_traced{0};
  std::atomic<int> launches_timed_by_events{0};
  CUstream_st* const capturing_stream = reinterpret_cast<CUstream_st*>(this);

 private:
  class Tracer;
  class Stopwatch;
  class Platform;

  std::vector<detail::LaunchRecord> take_records();

  mutable std::mutex mutex_;
  detail::ITraceSink* sink_ = nullptr;
  std::array<std::int64_t, lanes> free_at_ns_{};
  std::vector<detail::LaunchRecord> records_;
  int polls_since_a_record_ = 2;
};

/// A service that learns on that GPU.
class WithLearning : public WithOptions {
 protected:
  WithLearning() {
    options.learn = true;
    options.usage = 0;
    options.learn_budget = 100;  // The simulated times do not pass on the clock that it goes by.
  }

  /// Starts a run, with `kernel` as index 0 of "Tool".
  void start(const KernelLimits& limits = {});

  using CostOf = std::function<SimulatedGpu::Cost(const LaunchConfiguration&)>;

  /// No look-up waits for tracing to start, so a test that counts launches begins with this.
  void run_until_a_trial(const CostOf& cost = [](const LaunchConfiguration& /*sizes*/) {
    return SimulatedGpu::Cost{};
  });

  /// Looks up and launches until the kernel is learned. Gives every answer.
  std::vector<Launch> learn(const CostOf& cost, const ProblemSize& size = {}, int memory = 0);

  DescribedKernel kernel{.symbol = "kernel()", .registers = 16};
  SimulatedGpu gpu;
  std::unique_ptr<Service> service;
  KernelHandle handle;
};

inline auto is_from(Origin origin) { return ::testing::Field(&Launch::origin, origin); }

/// Times that grow with the distance from `best`, in factors of two.
std::function<SimulatedGpu::Cost(const LaunchConfiguration&)> bowl(int best_grid, int best_block);

}  // namespace launchfit::test
