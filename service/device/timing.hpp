#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <launchfit/detail/kernel_lookup.hpp>
#include "support/clock.hpp"

// The two ways of timing launches that the client makes.

namespace launchfit::detail::inline service {

/// A hash of a kernel's mangled name.
using KernelId = std::uint64_t;

inline KernelId kernel_id(std::string_view mangled) {
  return std::hash<std::string_view>{}(mangled);
}

/// A launch that has ended. Times on one device share a clock.
struct LaunchRecord {
  std::uint32_t id = 0;  ///< As it was announced. Kernels in graphs are not announced.
  KernelId kernel = 0;
  int device = 0;
  std::uint64_t stream = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

/// Called on any thread, from inside CUDA, so it must call no CUDA itself.
class ITraceSink {
 public:
  /// On the launching thread, before the launch's record can arrive.
  virtual void on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes) = 0;
  virtual void on_records(const std::vector<LaunchRecord>& records) = 0;

 protected:
  ~ITraceSink() = default;
};

/// Sees every launch in the process. For one thread at a time, but for `thread_is_capturing`.
class ITracer {
 public:
  virtual ~ITracer() = default;

  /// Waits for no kernel. Throws DeviceError if tracing is not to be had.
  virtual void start(ITraceSink& sink) = 0;

  /// Delivers what has ended. Later records may be held back for about `delay`, which makes them
  /// cheaper. Throws DeviceError if tracing is no longer to be had; then `stop`.
  virtual void poll(std::chrono::microseconds delay) = 0;

  /// The sink hears nothing more, but launches still pay part of the overhead.
  virtual void stop() = 0;

  /// After `stop`, gives back what it held for launches that have ended since. False while some are
  /// still running; call it again later.
  virtual bool drain() = 0;

  /// Whether the calling thread is capturing a graph.
  [[nodiscard]] virtual bool thread_is_capturing() const = 0;
};

/// Times single launches, with events round them. Thread-safe.
class IStopwatch {
 public:
  virtual ~IStopwatch() = default;

  /// True also where that cannot be told.
  virtual bool is_capturing(CUstream_st* stream) = 0;

  /// Calls `launch` once, whatever else fails. `record` lacks only its times.
  virtual void time(CUstream_st* stream, const LaunchRecord& record,
                    const std::function<void()>& launch) = 0;

  /// The records of the launches that have ended. Waits for nothing. For one thread at a time.
  virtual std::vector<LaunchRecord> collect() = 0;
};

/// Attaches CUPTI, so make it as early as can be. A fork may follow. Throws DeviceError.
std::unique_ptr<ITracer> make_cupti_tracer();

/// Makes no CUDA call until it is used.
std::unique_ptr<IStopwatch> make_event_stopwatch();

}  // namespace launchfit::detail::inline service
