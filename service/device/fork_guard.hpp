#pragma once

#include <mutex>

#include <launchfit/detail/kernel_lookup.hpp>
#include "gpu/fork_state.hpp"

namespace launchfit::detail::inline service {

/// Installs the fork handlers behind everything below. Call it before using any of that.
void watch_for_forks();

/// Guards every change to every service's tables. A fork waits for it, so a child never inherits
/// half a change. Hold it briefly, and never while calling CUDA, the loader or a log sink.
std::mutex& table_mutex();

/// Serialises log sinks, which may call back into a service. A child gets a fresh one.
std::recursive_mutex& log_mutex();

void clear(UsageSlots& slots);

/// Makes every thread's next look-up take the virtual call, in every service.
void clear_all_slots();

/// Between these two calls, a child starts with the slots cleared, so that no inline look-up there
/// can miss `forked_too_late`.
void clear_after_fork(UsageSlots& slots);
void leave_after_fork(UsageSlots& slots);

}  // namespace launchfit::detail::inline service
