#include "service/device/exclusive_call.hpp"

#include <atomic>
#include <utility>

#include "service/device/exit_guard.hpp"
#include "service/device/fork_guard.hpp"
#include "support/background_thread.hpp"

namespace launchfit::detail::inline service {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_pause = 4ms;

std::atomic<int> pausing_threads{0};

class LookUpsPaused {
 public:
  LookUpsPaused() { ++pausing_threads; }
  LookUpsPaused(const LookUpsPaused&) = delete;
  LookUpsPaused& operator=(const LookUpsPaused&) = delete;
  ~LookUpsPaused() { --pausing_threads; }
};

}  // namespace

ExclusiveCall::ExclusiveCall(const CudaDriver& driver, CUcontext context,
                             std::function<CUresult()> call) {
  const auto task = std::make_shared<std::packaged_task<CUresult(bool)>>(
      [&driver, context, call = std::move(call)](bool may_run) {
        if (!may_run) return CUDA_ERROR_DEINITIALIZED;
        const CaptureRelaxed relaxed{driver};
        CUresult result = driver.push_context(context);
        if (result != CUDA_SUCCESS) return result;
        result = call();
        CUcontext popped = nullptr;
        driver.pop_context(&popped);
        return result;
      });
  result_ = task->get_future();
  // A destructor that runs at exit may still look up, and no thread may start then.
  if (is_exiting()) {
    (*task)(true);
    return;
  }
  start_background_thread([task] {
    const BackgroundWork work;
    (*task)(work.may_run());
  }).detach();
}

std::optional<CUresult> ExclusiveCall::wait(Deadline deadline) const {
  const auto ends_by = [&](Deadline time) {
    return result_.wait_until(std::min(time, deadline)) == std::future_status::ready;
  };
  // Threads that launch without looking up are not paused, so it is no use trying for long.
  for (const auto delay : {1ms, 10ms, 30ms}) {
    if (ends_by(started_ + delay)) return result_.get();
    const Deadline end = std::min(deadline, started_ + delay + longest_pause);
    if (Deadline::clock::now() >= end) continue;
    const LookUpsPaused paused;
    for (Deadline now = Deadline::clock::now(); now < end; now = Deadline::clock::now()) {
      clear_all_slots();
      if (ends_by(now + 500us)) return result_.get();
    }
  }
  if (deadline == never || ends_by(deadline)) return result_.get();
  return std::nullopt;
}

std::optional<CUresult> ExclusiveCall::wait_briefly() const {
  return wait(started_ + 1ms + longest_pause);
}

void yield_to_exclusive_calls() {
  if (pausing_threads.load(std::memory_order_relaxed) == 0) return;
  const Deadline end = Deadline::clock::now() + longest_pause;
  while (pausing_threads > 0 && Deadline::clock::now() < end) std::this_thread::sleep_for(100us);
}

}  // namespace launchfit::detail::inline service
