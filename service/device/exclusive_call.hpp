#pragma once

#include <chrono>
#include <functional>
#include <future>

#include "gpu/cuda_driver.hpp"
#include "support/clock.hpp"

// Each launch holds its context's lock for reading, and that lock prefers readers. A call that
// needs it for writing waits for as long as other threads keep launching. Loading a kernel, setting
// its attributes, creating an event and even cuCtxGetLimit are such calls.

namespace launchfit::detail::inline service {

/// Makes such calls on a thread of its own, so that nobody has to wait for them. Copies share it.
class ExclusiveCall {
 public:
  /// Starts `call` in `context`. It may outlive this object, so it must own what it uses.
  ExclusiveCall(const CudaDriver& driver, CUcontext context, std::function<CUresult()> call);

  /// Its result, or nothing if it is still running at `deadline`. If it does not end at once,
  /// other threads' look-ups are paused for a moment, which lets the lock come free.
  [[nodiscard]] std::optional<CUresult> wait(Deadline deadline) const;

  /// The same, with a deadline that suits a look-up. It counts from the start of the call, so
  /// repeated look-ups do not each wait again.
  [[nodiscard]] std::optional<CUresult> wait_briefly() const;

 private:
  std::shared_future<CUresult> result_;
  Deadline started_ = Deadline::clock::now();
};

/// Every look-up that is not inline calls this. It waits 4 ms at most.
void yield_to_exclusive_calls();

}  // namespace launchfit::detail::inline service
