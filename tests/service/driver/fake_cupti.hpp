#pragma once

#include <sys/types.h>

#include <atomic>

// A libcupti that keeps the state that the real one keeps, and aborts where the real one crashes or
// hangs. Tests use it as a profiler would, through CUPTI's own functions.

namespace launchfit::test::fake {

struct CuptiState {
  std::atomic<pid_t> attached_in{0};
  std::atomic<bool> is_subscribed{false};
  std::atomic<bool> records_kernels{false};
  std::atomic<bool> has_recorded_kernels{false};
  /// Other threads' launches can make the real one do so.
  std::atomic<bool> returns_buffers_during_dumps{false};
  std::atomic<int> flushes{0};
  std::atomic<int> buffers_held{0};
};

CuptiState& cupti();

/// The calling thread calls the driver's function of that name, which is one of a capture's.
void call_driver(const char* name);

/// The calling thread launches a kernel, which ends at once or at `end_kernels`.
void launch_kernel(bool ends = true);
void end_kernels();

}  // namespace launchfit::test::fake
