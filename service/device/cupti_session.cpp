#include "service/device/cupti_session.hpp"

#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include <launchfit/errors.hpp>
#include "service/device/exit_guard.hpp"
#include "service/device/quiet_host.hpp"

namespace launchfit::detail::inline service {
namespace {

using namespace std::chrono_literals;

std::atomic<CuptiSession*> the_session{nullptr};

/// What the forking thread has done in `before_fork`.
enum class Forking { Untouched, Locked, Detached };
thread_local Forking forking = Forking::Untouched;

[[noreturn]] void refuse_busy_host(const std::string& activity) {
  throw DeviceError(activity +
                    " when the service was made, so CUPTI could not attach safely; make the "
                    "service before starting CUDA, or at a moment when the program is idle");
}

}  // namespace

CuptiSession& CuptiSession::get() {
  CuptiSession* session = the_session;
  if (session != nullptr) return *session;
  // No guarded static, which a fork could leave held. Making one only loads libraries.
  std::unique_ptr<CuptiSession> fresh{new CuptiSession};
  if (!the_session.compare_exchange_strong(session, fresh.get())) return *session;
  ::pthread_atfork(before_fork, after_fork, after_fork);
  set_exit_action(at_exit);
  return *fresh.release();
}

CuptiSession::CuptiSession() = default;

bool CuptiSession::is_out_of_use() const {
  const pid_t attached_in = process_;
  return is_exiting() || (attached_in != 0 && attached_in != ::getpid());
}

void CuptiSession::join() {
  if (is_out_of_use()) throw DeviceError("this process can no longer use CUPTI");
  const std::lock_guard lock{mutex_};
  if (subscriber_ == nullptr) subscribe();
  // Found out now, this does not delay the first tracing.
  if (cuda_.has_started() && owns_records(100ms) && sinks_ == 0) cupti_.flush(0);
  ++members_;
}

void CuptiSession::leave() {
  if (is_out_of_use()) return;
  const std::lock_guard lock{mutex_};
  if (--members_ > 0 || subscriber_ == nullptr) return;
  if (!cuda_.has_started()) {
    detach();
  } else if (other_threads_rest(20ms)) {
    listen(false);
    cupti_.unsubscribe(std::exchange(subscriber_, nullptr));
  }
}

/// Only before CUDA has started.
void CuptiSession::detach() {
  cupti_.finalize();
  subscriber_ = nullptr;
  process_ = 0;
}

void CuptiSession::subscribe() {
  if (cuda_.has_started()) {
    if (!other_threads_rest(500ms)) refuse_busy_host("other threads were busy");
    if (process_ == 0 && !gpus_drain(CudaDriver::get(), 1s)) refuse_busy_host("the GPU was busy");
  }
  const auto on_call = [](void* hooks, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                          const void* data) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
    static_cast<CuptiHooks*>(hooks)->on_call(call, *static_cast<const CUpti_CallbackData*>(data));
  };
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result = cupti_.subscribe(&subscriber, on_call, &hooks_);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw DeviceError("a profiler or debugger holds CUPTI");
  }
  cupti_.check(result, "starting");
  subscriber_ = subscriber;
  process_ = ::getpid();
  listen(true);
  if (cuda_.has_started()) warm_up();
}

/// After a late attach, turning kernel records on for the first time under launches has been
/// followed by a lock of the driver's that is never released. So the first time is now, unless a
/// profiler has the records.
void CuptiSession::warm_up() {
  if (is_recording_ || !owns_records(100ms)) return;
  cupti_.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  cupti_.disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void CuptiSession::listen(bool on) {
  for (const CUpti_CallbackId call : hooks_.calls()) {
    cupti_.enable_callback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, call);
  }
}

void CuptiSession::add(ITraceSink& sink) {
  if (is_out_of_use()) throw DeviceError("this process can no longer use CUPTI");
  const CaptureRelaxed relaxed{CudaDriver::get()};
  const std::lock_guard lock{mutex_};
  if (subscriber_ == nullptr) throw DeviceError("CUPTI could not attach again after a fork");
  hooks_.set_delay({});
  keep_recording(100ms);
  hooks_.add(sink);
  ++sinks_;
}

void CuptiSession::flush(std::chrono::microseconds delay) {
  if (is_out_of_use()) return;
  const CaptureRelaxed relaxed{CudaDriver::get()};
  const std::lock_guard lock{mutex_};
  hooks_.set_delay(delay);
  const bool flushes = !has_lost_records_ && hooks_.has_lent();
  if (flushes) cupti_.flush(0);
  // Each flush would cost a profiler a buffer, so one that has taken over must be noticed soon.
  keep_recording(flushes ? 20ms : 500ms);
}

void CuptiSession::remove(ITraceSink& sink) {
  hooks_.remove(sink);
  if (is_out_of_use()) return;
  const CaptureRelaxed relaxed{CudaDriver::get()};
  const std::lock_guard lock{mutex_};
  if (--sinks_ == 0) stop_records();
}

bool CuptiSession::drain() {
  if (is_out_of_use()) return true;
  const std::lock_guard lock{mutex_};
  if (sinks_ > 0 || !hooks_.has_lent()) return true;
  const CaptureRelaxed relaxed{CudaDriver::get()};
  if (has_lost_records_ || (!hooks_.is_backed_up() && !owns_records(20ms))) return true;
  cupti_.flush(0);
  return !hooks_.has_lent();
}

/// Records that a profiler has taken over are its to turn off.
void CuptiSession::stop_records() {
  if (!is_recording_ || has_lost_records_) return;
  const bool is_recent = Deadline::clock::now() - hooks_.last_heard() < 1ms;
  if (!is_recent && hooks_.has_lent()) cupti_.flush(0);
  if (!owns_records(1ms)) return;
  cupti_.disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  is_recording_ = false;
}

/// Under a backlog records stay off, and none is written to test whose they are.
void CuptiSession::keep_recording(std::chrono::microseconds evidence_age) {
  if (hooks_.is_backed_up() && !has_lost_records_) {
    stop_records();
    return;
  }
  if (!owns_records(evidence_age)) throw DeviceError("a profiler is using CUPTI's records");
  if (is_recording_) return;
  cupti_.check(cupti_.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "starting to trace");
  is_recording_ = true;
}

/// A profiler may register its buffers without subscribing, before ours or in their place, and
/// CUPTI tells nobody. Any call of our buffer callbacks shows that the records were ours at that
/// time.
bool CuptiSession::owns_records(std::chrono::microseconds evidence_age) {
  if (has_lost_records_) return false;
  if (Deadline::clock::now() - hooks_.last_heard() < evidence_age) return true;
  has_lost_records_ = !claim_records();
  return !has_lost_records_;
}

/// Has CUPTI write records until it must ask for a buffer. If it drops one instead, nobody has
/// registered buffers. Records of devices are the ones that it writes on request without needing a
/// context's lock.
bool CuptiSession::claim_records() {
  const auto dropped_by_a_dump = [this] {
    std::size_t dropped = 0;
    cupti_.dropped_records(nullptr, 0, &dropped);
    hooks_.keep_buffers_during([this] { cupti_.enable_and_dump(CUPTI_ACTIVITY_KIND_DEVICE); });
    cupti_.disable(CUPTI_ACTIVITY_KIND_DEVICE);
    cupti_.dropped_records(nullptr, 0, &dropped);
    return dropped;
  };
  const Deadline before = hooks_.last_heard();
  if (dropped_by_a_dump() > 0 && before == Deadline{}) {
    cupti_.share_buffers();
    const auto lend = [](std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
      const std::span<std::uint8_t> lent = get().hooks_.lend_buffer();
      *buffer = lent.data();
      *size = lent.size();
      *most_records = 0;
    };
    const auto take_back = [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                              std::size_t used) { get().hooks_.take_back(buffer, used); };
    cupti_.register_buffers(lend, take_back);
    dropped_by_a_dump();
  }
  std::size_t dumps_left = hooks_.largest_lent_bytes() / sizeof(CUpti_ActivityDevice5);
  for (; dumps_left > 0 && hooks_.last_heard() == before; --dumps_left) dropped_by_a_dump();
  return hooks_.last_heard() != before;
}

/// CUPTI has a thread, which a child would lack. Until CUDA starts it is safe to detach, so parent
/// and child each attach anew, before they can launch anything.
void CuptiSession::before_fork() {
  CuptiSession& session = get();
  if (session.is_out_of_use() || session.cuda_.has_started()) return;
  session.mutex_.lock();
  forking = Forking::Locked;
  if (session.subscriber_ == nullptr) return;
  session.detach();
  forking = Forking::Detached;
}

void CuptiSession::after_fork() {
  CuptiSession& session = get();
  const Forking done = std::exchange(forking, Forking::Untouched);
  if (done == Forking::Untouched) return;
  const std::lock_guard lock{session.mutex_, std::adopt_lock};
  try {
    if (done == Forking::Detached) session.subscribe();
  } catch (const DeviceError&) {
    return;  // `add` reports it.
  }
}

void CuptiSession::at_exit() {
  CuptiSession& session = get();
  if (session.process_ != ::getpid()) return;
  const std::unique_lock lock{session.mutex_, std::chrono::system_clock::now() + 1s};
  if (!lock || session.hooks_.last_heard() == Deadline{}) return;
  session.stop_records();
  // Otherwise CUPTI's thread may still be returning buffers while CUPTI is torn down.
  if (session.hooks_.has_lent() && session.owns_records(1ms)) {
    session.cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
}

}  // namespace launchfit::detail::inline service
