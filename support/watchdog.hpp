#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace launchfit::detail::inline support {

/// Notices work that cannot be interrupted and does not end. For one thread at a time.
class Watchdog {
 public:
  Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Calls `work`. If that takes over `seconds`, another thread calls `on_overdue`, and this does
  /// not return until that has. Time in which the process is suspended does not count.
  void watch(double seconds, const std::function<void()>& work,
             const std::function<void()>& on_overdue);

 private:
  void count_down();
  void set(double seconds, const std::function<void()>* on_overdue);

  std::mutex mutex_;
  std::condition_variable ending_;
  bool is_ending_ = false;
  double seconds_left_ = 0;
  const std::function<void()>* on_overdue_ = nullptr;
  std::thread thread_;
};

}  // namespace launchfit::detail::inline support
