#include "service/usage/running_threads.hpp"

#include <sched.h>

#include <utility>

#include "support/clock.hpp"

namespace launchfit::detail::inline service {

using namespace std::chrono_literals;

std::optional<double> RunningThreads::update(std::span<const clockid_t> seen) {
  const Clock::time_point now = Clock::now();
  if (threads_.empty()) read_at_ = now;
  for (const clockid_t clock : seen) {
    const auto [thread, is_new] = threads_.try_emplace(clock);
    if (is_new) thread->second.cpu_time = cpu_time_of(clock).value_or(0ns);
    thread->second.seen_at = now;
  }
  if (now - read_at_ < 6ms) return reading();

  std::chrono::duration<double> running{};
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = entry->second;
    const std::optional<std::chrono::nanoseconds> time = cpu_time_of(entry->first);
    if (time) running += *time - std::exchange(thread.cpu_time, *time);
    entry = time && now - thread.seen_at < 10s ? std::next(entry) : threads_.erase(entry);
  }
  const double latest = running / (now - std::exchange(read_at_, now));
  average_ = (average_.value_or(latest) + latest) / 2;
  return reading();
}

std::optional<double> RunningThreads::reading() const {
  return average_ && *average_ < 0.75 * cores_ ? average_ : std::nullopt;
}

double RunningThreads::usable_cores() {
  cpu_set_t cores{};
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

}  // namespace launchfit::detail::inline service
