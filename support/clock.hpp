#pragma once

#include <chrono>
#include <ctime>
#include <optional>

namespace launchfit::detail::inline support {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline never = Deadline::max();

/// Seconds from a fixed moment, by a clock that is never set back.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Reads a thread's or a process's CPU clock. Gives nothing for a thread that has ended.
inline std::optional<std::chrono::nanoseconds> cpu_time_of(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace launchfit::detail::inline support
