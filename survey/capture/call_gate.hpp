#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace launchfit::detail::inline survey {

/// Keeps a program's other threads from giving the GPU work while one launch is captured.
class CallGate {
 public:
  /// Waits while the gate is closed.
  void enter() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return !is_closed_; });
    ++inside_;
  }

  void leave() {
    const std::lock_guard lock{mutex_};
    if (--inside_ == 0 && is_closed_) changed_.notify_all();
  }

  /// For a thread that has entered. It waits for the others to leave. One of those may be waiting
  /// for a later call, so after `patience` it gives up and returns false. Either way it is inside.
  bool close(std::chrono::milliseconds patience) {
    leave();
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return !is_closed_; });
    is_closed_ = true;
    is_closed_ = changed_.wait_for(lock, patience, [this] { return inside_ == 0; });
    ++inside_;
    if (!is_closed_) changed_.notify_all();
    return is_closed_;
  }

  void open() {
    const std::lock_guard lock{mutex_};
    is_closed_ = false;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int inside_ = 0;
  bool is_closed_ = false;
};

}  // namespace launchfit::detail::inline survey
