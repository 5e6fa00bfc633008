#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "service/src/log.hpp"

namespace launchfit::detail::inline service {

/// A background thread that repeats one step. It starts when first woken and takes no signals. In
/// a forked child, which does not have the thread, it does nothing. Nor does it take a step once
/// the process is exiting.
class Worker {
 public:
  using Pause = std::chrono::microseconds;
  static constexpr Pause until_woken = std::chrono::hours{1};

  /// `step` returns how long to pause. What it throws is logged, and it then waits to be woken.
  Worker(const Log& log, std::function<Pause()> step);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void wake();

  /// Waits for the step in progress. No other follows.
  void stop();

  [[nodiscard]] bool was_left_behind() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace launchfit::detail::inline service
