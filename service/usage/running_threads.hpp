#pragma once

#include <chrono>
#include <ctime>
#include <optional>
#include <span>
#include <unordered_map>

#include "support/process.hpp"

namespace launchfit::detail::inline service {

/// How many of the threads that look up are running at once, going by their CPU time.
class RunningThreads {
 public:
  /// Takes the CPU clocks of the threads that have looked up since the last call. Gives a recent
  /// average. Gives nothing until there is one, or if they fill the cores, since more might be
  /// ready to run.
  std::optional<double> update(std::span<const clockid_t> seen);

 private:
  using Clock = std::chrono::steady_clock;

  static double usable_cores();
  [[nodiscard]] std::optional<double> reading() const;

  struct Thread {
    std::chrono::nanoseconds cpu_time{};
    Clock::time_point seen_at{};
  };

  std::unordered_map<clockid_t, Thread> threads_;
  double cores_ = usable_cores();
  Clock::time_point read_at_{};
  std::optional<double> average_;
};

}  // namespace launchfit::detail::inline service
