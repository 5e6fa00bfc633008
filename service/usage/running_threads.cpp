#include "service/usage/running_threads.hpp"

#include <utility>

namespace launchfit::detail {
namespace {

using namespace std::chrono_literals;

/// Nothing for a thread that has ended.
std::optional<std::chrono::nanoseconds> cpu_time_of(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

std::optional<double> RunningThreads::update(std::span<const clockid_t> seen) {
  const Clock::time_point now = Clock::now();
  if (threads_.empty()) read_at_ = now;
  for (const clockid_t clock : seen) {
    const auto [thread, is_new] = threads_.try_emplace(clock);
    if (is_new) thread->second.cpu_time = cpu_time_of(clock).value_or(0ns);
    thread->second.seen_at = now;
  }
  if (now - read_at_ < 6ms) return average_;

  std::chrono::duration<double> running{};
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = entry->second;
    const std::optional<std::chrono::nanoseconds> time = cpu_time_of(entry->first);
    if (time) running += *time - std::exchange(thread.cpu_time, *time);
    entry = time && now - thread.seen_at < 10s ? std::next(entry) : threads_.erase(entry);
  }
  const double reading = running / (now - std::exchange(read_at_, now));
  average_ = (average_.value_or(reading) + reading) / 2;
  return average_;
}

}  // namespace launchfit::detail
