#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "gpu/clock_probe.hpp"
#include "tuning/evaluate/backend.hpp"

namespace launchfit::detail::inline tuning {
namespace {

CUstream per_thread_stream() { return CU_STREAM_PER_THREAD; }

/// It waits for streams and never for the context, which would spoil another thread's capture.
class CudaBackend final : public IMeasurementBackend {
 public:
  CudaBackend(const Target& target, const TuningProblem& problem, const TimingOptions& timing)
      : runtime_(target.runtime),
        scope_(driver_, driver_.devices.at(static_cast<std::size_t>(target.ordinal))) {
    if (const int pending =
            runtime_.peek_at_last_error == nullptr ? 0 : runtime_.peek_at_last_error()) {
      throw DeviceError(
          fmt::format("CUDA error {} is pending on this thread, and would be blamed on a "
                      "candidate; handle it with cudaGetLastError before tuning",
                      pending));
    }
    if (problem.stream != nullptr) {
      streams_.push_back(problem.stream);
    } else {
      // What a null stream means under nvcc's --default-stream per-thread.
      check(driver_.wait_for_stream(per_thread_stream()));
    }
    while (std::ssize(streams_) < timing.streams) streams_.push_back(make_stream());
    joiner_ = make_event();
    for (const Buffer& buffer : problem.in_place) {
      backups_.emplace_back(buffer, allocate(buffer.bytes, "a copy of an in-place buffer"));
      copy(backups_.back().second, address_of(buffer.data), buffer.bytes);
    }
    if (timing.flush_l2) {
      flush_bytes_ = 2 * static_cast<std::size_t>(target.device.l2_bytes);
      flush_buffer_ = allocate(flush_bytes_, "flushing L2");
    }
  }

  void read(const Buffer& from, void* to) override {
    copy(address_of(to), address_of(from.data), from.bytes);
  }

  void write(const Buffer& to, const void* from) override {
    if (from != nullptr) {
      copy(address_of(to.data), address_of(from), to.bytes);
      return;
    }
    check_buffer(driver_.fill(address_of(to.data), 0xff, to.bytes, streams_.front()));
  }

  void restore_in_place() override {
    for (const auto& [buffer, backup] : backups_)
      copy(address_of(buffer.data), backup, buffer.bytes);
  }

  void run(const LaunchCall& call) override {
    complete([&] { call(streams_.front()); });
  }

  double time_us(const LaunchCall& call, int iterations) override {
    // The flush must not be timed, so then each call has a span of its own.
    const bool flushes = flush_bytes_ != 0;
    const auto spans = static_cast<std::size_t>(flushes ? iterations : 1);
    while (spans_.size() < spans) spans_.push_back({make_event(), make_event()});
    complete([&] {
      for (const Span& span : std::span{spans_}.first(spans)) {
        if (flushes) check(driver_.fill(flush_buffer_, 0, flush_bytes_, streams_.front()));
        enqueue(span, call, flushes ? 1 : iterations);
      }
    });
    double total_us = 0;
    for (const Span& span : std::span{spans_}.first(spans)) {
      float milliseconds = 0;
      check(driver_.elapsed_time(&milliseconds, span.start, span.end));
      total_us += 1e3 * milliseconds;
    }
    return total_us / iterations / static_cast<double>(streams_.size());
  }

  double clock_share() override { return probe_.share_of_peak(streams_.front()); }

 private:
  struct Span {
    CUevent start;
    CUevent end;
  };

  void check(CUresult result) const { driver_.check(result, "timing a candidate"); }

  void check_buffer(CUresult result) const {
    if (result == CUDA_ERROR_INVALID_VALUE) {
      throw ArgumentError(
          "an output, in-place or scratch buffer is not GPU memory of that size; check its pointer "
          "and count");
    }
    constexpr const char* action = "copying the problem's buffers";
    driver_.check(result, action);
    driver_.check(driver_.wait_for_stream(streams_.front()), action);
  }

  void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const {
    check_buffer(driver_.copy(to, from, bytes, streams_.front()));
  }

  template <typename Handle, typename Release>
  Handle own(Handle handle, Release release) {
    owned_.emplace_back(nullptr, [handle, release](const void* /*none*/) { release(handle); });
    return handle;
  }

  /// It waits for the default stream, so a launch that ignores it is still timed.
  CUstream make_stream() {
    CUstream stream = nullptr;
    check(driver_.create_stream(&stream, CU_STREAM_DEFAULT));
    return own(stream, driver_.destroy_stream);
  }

  CUevent make_event() {
    CUevent event = nullptr;
    check(driver_.create_event(&event, CU_EVENT_DEFAULT));
    return own(event, driver_.destroy_event);
  }

  CUdeviceptr allocate(std::size_t bytes, std::string_view purpose) {
    CUdeviceptr memory = 0;
    const CUresult result = driver_.allocate(&memory, std::max<std::size_t>(bytes, 1));
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      throw NoRoomToTune(fmt::format(
          "the GPU has no room for the {} bytes that {} takes; free some, or tune a smaller size",
          bytes, purpose));
    }
    check(result);
    return own(memory, driver_.free);
  }

  /// The other streams start with the span, and it ends when they all have.
  void enqueue(const Span& span, const LaunchCall& call, int iterations) {
    const auto others = std::span{streams_}.subspan(1);
    check(driver_.record_event(span.start, streams_.front()));
    for (CUstream stream : others) check(driver_.make_stream_wait(stream, span.start, 0));
    for (int i = 0; i < iterations; ++i) std::ranges::for_each(streams_, std::cref(call));
    for (CUstream stream : others) {
      check(driver_.record_event(joiner_, stream));
      check(driver_.make_stream_wait(streams_.front(), joiner_, 0));
    }
    check(driver_.record_event(span.end, streams_.front()));
  }

  /// Whatever `work` does, this returns with the streams idle and no error pending.
  template <typename Work>
  void complete(const Work& work) {
    try {
      work();
    } catch (...) {
      drain();
      throw;
    }
    if (const int error = drain()) throw CandidateFailure(describe_error(error));
  }

  /// The launch error that the runtime noted, or 0.
  int drain() {
    int error = runtime_.get_last_error == nullptr ? 0 : runtime_.get_last_error();
    for (CUstream stream : streams_) {
      const CUresult result = driver_.wait_for_stream(stream);
      if (result == CUDA_SUCCESS) continue;
      if (driver_.wait_for_stream(stream) != CUDA_SUCCESS) throw DeviceLost(describe_error(result));
      error = result;
    }
    return error;
  }

  /// The runtime numbers its errors as the driver does, and has some of its own.
  [[nodiscard]] std::string describe_error(int error) const {
    constexpr int invalid_configuration = 9;
    const char* name = nullptr;
    driver_.error_name(static_cast<CUresult>(error), &name);
    if (error == invalid_configuration) name = "cudaErrorInvalidConfiguration";
    return fmt::format("{} ({})", name == nullptr ? "a CUDA error" : name, error);
  }

  const CudaDriver& driver_ = CudaDriver::get();
  const CallerRuntime runtime_;
  const CaptureRelaxed relaxed_{driver_};
  const DeviceScope scope_;
  const ClockProbe probe_;
  std::vector<std::shared_ptr<const void>> owned_;
  std::vector<CUstream> streams_;
  CUevent joiner_ = nullptr;
  std::vector<Span> spans_;
  std::vector<std::pair<Buffer, CUdeviceptr>> backups_;
  CUdeviceptr flush_buffer_ = 0;
  std::size_t flush_bytes_ = 0;
};

}  // namespace

bool CudaBackendFactory::is_capturing(CUstream_st* stream) {
  const std::unique_ptr<IStopwatch> stopwatch = make_event_stopwatch();
  const bool has_defaults = stream == nullptr && CudaDriver::get().thread_device();
  return (has_defaults && stopwatch->is_capturing(per_thread_stream())) ||
         stopwatch->is_capturing(stream);
}

std::unique_ptr<IMeasurementBackend> CudaBackendFactory::open(const Target& target,
                                                              const TuningProblem& problem,
                                                              const TimingOptions& timing) {
  return std::make_unique<CudaBackend>(target, problem, timing);
}

}  // namespace launchfit::detail::inline tuning
