#include "service/usage/meter.hpp"

#include <pthread.h>

#include <functional>
#include <thread>

#include "service/device/exclusive_call.hpp"
#include "service/device/fork_guard.hpp"

namespace launchfit::detail::inline service {

UsageMeter::UsageMeter(int usage) : state_(usage) { clear_after_fork(slots_); }

UsageMeter::~UsageMeter() { leave_after_fork(slots_); }

void UsageMeter::post(int usage) {
  int before = state_;
  if (before == usage || (before & fixed_by_host) != 0) return;
  if (state_.compare_exchange_strong(before, usage)) clear(slots_);
}

void UsageMeter::fix(int usage) {
  if (state_.exchange(usage | fixed_by_host) != (usage | fixed_by_host)) clear(slots_);
}

UsageMeter::Threads UsageMeter::take_threads() {
  Threads threads;
  if (!any_seen_.exchange(false)) return threads;
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    if (seen_[i].load(std::memory_order_relaxed) == 0) continue;
    threads.set[i] = true;
    threads.cpu_clocks.push_back(seen_[i].exchange(0));
  }
  clear(slots_);
  return threads;
}

int UsageMeter::note_anew(std::size_t slot) {
  yield_to_exclusive_calls();
  clockid_t cpu_clock = 0;
  ::pthread_getcpuclockid(::pthread_self(), &cpu_clock);
  seen_[std::hash<std::thread::id>{}(std::this_thread::get_id()) % seen_.size()] = cpu_clock;
  // A new usage may be posted, and the slots cleared, between the reading and the writing.
  int told = 0;
  do {
    told = usage();
    slots_[slot] = static_cast<std::uint8_t>(told + 1);
  } while (told != usage());
  any_seen_ = true;
  return told;
}

}  // namespace launchfit::detail::inline service
