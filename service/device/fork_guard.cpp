#include "service/device/fork_guard.hpp"

#include <pthread.h>

#include <memory>
#include <set>

namespace launchfit::detail::inline service {
namespace {

std::mutex tables;
std::recursive_mutex logs;

/// Never destroyed, since a service may be a static object. Needs `tables` held.
std::set<UsageSlots*>& slots_to_clear() {
  static auto* const all = new std::set<UsageSlots*>;
  return *all;
}

void before_fork() { tables.lock(); }
void in_parent() { tables.unlock(); }

void in_child() {
  for (UsageSlots* slots : slots_to_clear()) clear(*slots);
  tables.unlock();
  // Whichever thread held it does not exist here.
  std::construct_at(&logs);
}

}  // namespace

void watch_for_forks() {
  watch_for_late_forks();
  static std::once_flag once;
  std::call_once(once, [] { ::pthread_atfork(before_fork, in_parent, in_child); });
}

std::mutex& table_mutex() { return tables; }
std::recursive_mutex& log_mutex() { return logs; }

void clear(UsageSlots& slots) {
  // Threads are reading these, so lines that hold nothing are left unwritten.
  for (std::atomic<std::uint8_t>& slot : slots) {
    if (slot != 0) slot = 0;
  }
}

void clear_all_slots() {
  const std::lock_guard lock{tables};
  for (UsageSlots* slots : slots_to_clear()) clear(*slots);
}

void clear_after_fork(UsageSlots& slots) {
  const std::lock_guard lock{tables};
  slots_to_clear().insert(&slots);
}

void leave_after_fork(UsageSlots& slots) {
  const std::lock_guard lock{tables};
  slots_to_clear().erase(&slots);
}

}  // namespace launchfit::detail::inline service
