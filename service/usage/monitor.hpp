#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include <launchfit/options.hpp>
#include "service/device/platform.hpp"
#include "service/src/worker.hpp"
#include "service/usage/meter.hpp"
#include "service/usage/running_threads.hpp"

namespace launchfit::detail::inline service {

/// Keeps meters up to date from the `Usage` option's source, on a thread of its own.
class UsageMonitor {
 public:
  UsageMonitor(const Options& options, const Log& log, IPlatform& platform);

  /// What a new meter shows.
  [[nodiscard]] int first_usage() const;

  /// Whether usage comes from this process's own threads.
  [[nodiscard]] bool counts_threads() const { return source_ == Usage{UsageSource::Activity}; }

  /// Starts on a GPU, unless it has already or the usage is fixed. The meter must outlive this.
  void watch(int ordinal, UsageMeter& meter);

 private:
  struct Watched {
    UsageMeter* meter = nullptr;
    ActivityEstimator activity{};
    RunningThreads running{};
    bool waiting_threads_spin = false;
    unsigned busy_ticks = 0;
    std::unique_ptr<ILoadGauge> gauge{};
    SteadyPercentage load{};
    bool has_failed = false;
  };

  Worker::Pause sample();
  void count_threads(int ordinal, Watched& watched);

  /// Gives the notice of a first failure, or nothing.
  std::string read_gauge(int ordinal, Watched& watched);

  const Log& log_;
  IPlatform& platform_;
  Usage source_;
  std::mutex mutex_;
  std::map<int, Watched> watched_;
  Worker worker_{log_, [this] { return sample(); }};
};

}  // namespace launchfit::detail::inline service
