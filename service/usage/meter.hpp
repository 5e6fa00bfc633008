#pragma once

#include <array>
#include <atomic>
#include <ctime>
#include <vector>

#include <launchfit/detail/kernel_lookup.hpp>
#include "service/usage/estimators.hpp"

namespace launchfit::detail::inline service {

/// Where one GPU's usage is posted, and where look-ups leave their mark. Nothing here locks.
class UsageMeter {
 public:
  explicit UsageMeter(int usage);
  UsageMeter(const UsageMeter&) = delete;
  UsageMeter& operator=(const UsageMeter&) = delete;
  ~UsageMeter();

  /// The usage, for a look-up on the thread that has `slot`.
  int note(std::size_t slot) {
    const int value = slots_[slot].load(std::memory_order_relaxed);
    return value != 0 ? value - 1 : note_anew(slot);
  }

  /// A percentage, or `unknown_usage`.
  [[nodiscard]] int usage() const { return state_ & ~fixed_by_host; }

  [[nodiscard]] bool is_fixed() const { return (state_ & fixed_by_host) != 0; }

  /// Does nothing once the host has fixed the usage.
  void post(int usage);
  void fix(int usage);

  [[nodiscard]] bool is_watched() const { return is_watched_; }
  void mark_as_watched() { is_watched_ = true; }

  struct Threads {
    ThreadSet set;
    std::vector<clockid_t> cpu_clocks;
  };

  /// The threads that have looked up since the last call.
  Threads take_threads();

  [[nodiscard]] const UsageSlots& slots() const { return slots_; }

 private:
  static constexpr int fixed_by_host = 256;

  int note_anew(std::size_t slot);

  UsageSlots slots_{};
  std::array<std::atomic<clockid_t>, ThreadSet{}.size()> seen_{};  ///< CPU clocks, or 0.
  std::atomic<bool> any_seen_{false};
  std::atomic<bool> is_watched_{false};
  std::atomic<int> state_;
};

}  // namespace launchfit::detail::inline service
