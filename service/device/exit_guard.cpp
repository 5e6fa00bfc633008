#include "service/device/exit_guard.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "gpu/shared_library.hpp"

namespace launchfit::detail::inline service {
namespace {

std::atomic<bool> exiting{false};
std::atomic<int> work_in_progress{0};
thread_local int own_work = 0;  // A log sink may call `exit` from a background thread.
std::atomic<void (*)()> exit_action{nullptr};

void end_background_work() {
  using namespace std::chrono_literals;
  if (exiting.exchange(true)) return;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (work_in_progress > own_work && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(100us);
  }
  if (void (*const action)() = exit_action) action();
}

struct EndsWithThread {
  EndsWithThread() = default;
  EndsWithThread(const EndsWithThread&) = delete;
  EndsWithThread& operator=(const EndsWithThread&) = delete;
  ~EndsWithThread() { end_background_work(); }
};

/// `exit` destroys its thread's objects before it runs any handler, whenever that was registered.
bool watch_main_thread() noexcept {
  if (::gettid() != ::getpid()) return false;
  thread_local const EndsWithThread main_thread;
  return true;
}

// The main thread may never call a service, but it does load the program.
[[maybe_unused]] const bool is_main_thread_watched = watch_main_thread();

}  // namespace

void watch_for_exit() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Unloading this module would run the handler, and pull the code from under detached threads.
    keep_loaded(reinterpret_cast<void*>(end_background_work));
    ::pthread_atfork(nullptr, nullptr, [] { work_in_progress = own_work; });
  });
  watch_main_thread();
  std::atexit(end_background_work);
}

void set_exit_action(void (*action)()) { exit_action = action; }

bool is_exiting() { return exiting; }

BackgroundWork::BackgroundWork() {
  ++own_work;
  ++work_in_progress;
  may_run_ = !exiting;
}

BackgroundWork::~BackgroundWork() {
  --work_in_progress;
  --own_work;
}

}  // namespace launchfit::detail::inline service
