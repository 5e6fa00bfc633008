#pragma once

#include <bitset>
#include <cstddef>
#include <deque>
#include <optional>

#include "service/device/load_gauge.hpp"

// From raw observations to a usage that does not flap. Neither class reads a clock.

namespace launchfit::detail::inline service {

/// Threads, by a hash of their identity.
using ThreadSet = std::bitset<1024>;

/// Usage from how many threads look up. A sample is the number of threads seen before any of them
/// comes round again, so it is the same for short kernels and long, and seldom includes a thread
/// that seldom launches.
class ActivityEstimator {
 public:
  /// Takes the threads that looked up during one tick of 2 ms, and gives the usage. `running` is
  /// how many of them run at once. It is given only where all that are busy can be seen to run.
  int tick(const ThreadSet& seen, std::optional<double> running = {});

 private:
  void close_sample(std::optional<double> running);

  ThreadSet gathered_;
  int gathered_ticks_ = 0;
  int silent_ticks_ = 0;
  std::deque<std::size_t> samples_;
  std::size_t threads_ = 1;
};

/// The percentage of time that other processes keep the GPU busy.
int load_of_others(const LoadReading& reading, unsigned own_process);

/// Follows a noisy percentage, but only when it has clearly moved.
class SteadyPercentage {
 public:
  int update(int reading);

 private:
  std::optional<double> smoothed_;
  int shown_ = 0;
};

}  // namespace launchfit::detail::inline service
