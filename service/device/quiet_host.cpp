#include "service/device/quiet_host.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <thread>

#include "service/device/exclusive_call.hpp"
#include "support/clock.hpp"

namespace launchfit::detail::inline service {
namespace {

using namespace std::chrono_literals;

std::chrono::nanoseconds time_of_other_threads() {
  const std::chrono::nanoseconds own = cpu_time_of(CLOCK_THREAD_CPUTIME_ID).value_or(0ns);
  return cpu_time_of(CLOCK_PROCESS_CPUTIME_ID).value_or(0ns) - own;
}

/// On a crowded machine, a busy thread may get no processor for longer than it is watched.
bool another_thread_is_runnable() {
  namespace fs = std::filesystem;
  std::error_code unknown;
  for (fs::directory_iterator task{"/proc/self/task", unknown};
       !unknown && task != fs::directory_iterator{}; task.increment(unknown)) {
    if (task->path().filename() == std::to_string(::gettid())) continue;
    std::string stat;
    std::getline(std::ifstream{task->path() / "stat"}, stat);
    // The state follows the thread's name, which is in brackets and may hold any character.
    const std::size_t name_end = stat.rfind(')');
    if (name_end != std::string::npos && stat.compare(name_end, 3, ") R") == 0) return true;
  }
  return false;
}

/// CUDA cannot list contexts, so one that is neither primary nor current here is missed.
std::set<CUcontext> live_contexts(const CudaDriver& driver) {
  std::set<CUcontext> contexts;
  if (CUcontext current = driver.live_context()) contexts.insert(current);
  for (const CUdevice device : driver.devices) {
    unsigned flags = 0;
    int is_active = 0;
    CUcontext primary = nullptr;
    driver.primary_context_state(device, &flags, &is_active);
    if (is_active != 0 && driver.retain_primary_context(&primary, device) == CUDA_SUCCESS) {
      contexts.insert(primary);
    }
  }
  return contexts;
}

CUresult wait_for_context(const CudaDriver& driver, CUcontext context, Deadline deadline) {
  // This sees a capture on any blocking stream, and does it no harm.
  CUstreamCaptureStatus status{};
  CUresult result = driver.stream_is_capturing(CU_STREAM_LEGACY, &status);
  if (result != CUDA_SUCCESS) return result;
  // An event can be given up on, whereas synchronising spins for as long as a kernel runs.
  if (driver.record_context_event == nullptr) return driver.synchronize_context();
  CUevent event = nullptr;
  result = driver.create_event(&event, CU_EVENT_DISABLE_TIMING);
  if (result != CUDA_SUCCESS) return result;
  result = driver.record_context_event(context, event);
  while (result == CUDA_SUCCESS && driver.query_event(event) == CUDA_ERROR_NOT_READY) {
    if (Deadline::clock::now() > deadline) result = CUDA_ERROR_NOT_READY;
    std::this_thread::sleep_for(200us);
  }
  driver.destroy_event(event);
  return result;
}

}  // namespace

bool other_threads_rest(std::chrono::milliseconds patience) {
  constexpr auto window = 10ms;
  const Deadline deadline = Deadline::clock::now() + patience;
  do {
    const std::chrono::nanoseconds before = time_of_other_threads();
    std::this_thread::sleep_for(window);
    if (20 * (time_of_other_threads() - before) < window && !another_thread_is_runnable())
      return true;
  } while (Deadline::clock::now() < deadline);
  return false;
}

bool gpus_drain(const CudaDriver& driver, std::chrono::milliseconds patience) {
  const Deadline deadline = Deadline::clock::now() + patience;
  return std::ranges::all_of(live_contexts(driver), [&](CUcontext context) {
    const auto wait = [&driver, context, deadline] {
      return wait_for_context(driver, context, deadline);
    };
    return ExclusiveCall{driver, context, wait}.wait(deadline) == CUDA_SUCCESS;
  });
}

}  // namespace launchfit::detail::inline service
