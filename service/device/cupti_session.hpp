#pragma once

#include <sys/types.h>

#include <mutex>

#include "gpu/cuda_driver.hpp"
#include "service/device/cupti_hooks.hpp"

namespace launchfit::detail::inline service {

/// The process's use of CUPTI, which all its services share. Thread-safe.
///
/// Attaching waits for every running kernel with all launches held up, and CUPTI can crash if it
/// attaches, or its subscription or callbacks change, under other threads' CUDA calls. So those
/// happen only while the host is quiet, and it is never detached once CUDA has started. What is
/// safe at any time is to turn its kernel records on and off, which is all that tracing does.
class CuptiSession {
 public:
  /// Never destroyed, since CUPTI may call back until the process ends.
  static CuptiSession& get();

  /// Attaches and subscribes, unless that is done. It does not start CUDA. Throws DeviceError if a
  /// profiler has CUPTI or the host is not quiet.
  void join();

  /// The last to leave gives up the subscription if the host is quiet, so that a profiler can have
  /// it.
  void leave();

  /// Both throw DeviceError once a profiler has taken over the records.
  void add(ITraceSink& sink);
  void flush(std::chrono::microseconds delay);

  void remove(ITraceSink& sink);

  /// Takes back the buffers that CUPTI has finished with. True once it holds none, or is tracing.
  /// A profiler that started meanwhile would lose the records that went into them.
  bool drain();

 private:
  CuptiSession();

  /// Whether this is a child that was forked after CUDA had started, or the process is exiting.
  [[nodiscard]] bool is_out_of_use() const;

  // These need `mutex_` held.
  void subscribe();
  void warm_up();
  void detach();
  void listen(bool on);
  void stop_records();
  bool owns_records(std::chrono::microseconds evidence_age);
  bool claim_records();
  void keep_recording(std::chrono::microseconds evidence_age);

  static void before_fork();
  static void after_fork();
  static void at_exit();

  std::timed_mutex mutex_;
  std::atomic<pid_t> process_{0};  ///< The one that CUPTI is attached in, if any.
  const CudaProbe cuda_;
  const CuptiLibrary cupti_{};
  CuptiHooks hooks_{cupti_};
  CUpti_SubscriberHandle subscriber_ = nullptr;
  int members_ = 0;
  int sinks_ = 0;
  bool is_recording_ = false;
  bool has_lost_records_ = false;
};

}  // namespace launchfit::detail::inline service
