#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "support/files.hpp"
#include "survey/capture/call_gate.hpp"
#include "survey/capture/schedule.hpp"
#include "survey/capture/snapshot.hpp"

namespace launchfit::detail::inline survey {

/// Follows one process of a surveyed program, from CUPTI's callbacks on any of its threads.
class Recorder {
 public:
  /// Throws std::system_error.
  Recorder(std::filesystem::path folder, std::uint64_t most_bytes)
      : folder_(std::move(folder)), store_(folder_, most_bytes) {}

  /// Whether `on_call` needs to hear of the driver call with that name.
  static bool follows(std::string_view call);

  void on_call(CUpti_CallbackId call, const CUpti_CallbackData& data);
  void on_resource(CUpti_CallbackId event, const CUpti_ResourceData& data);
  void on_kernel(const CUpti_ActivityKernel9& kernel);
  void note_fault(const std::string& fault);

  /// Writes the trace, if it has changed. Throws std::system_error.
  void save();

 private:
  void before_launch(const LaunchCall& call, const char* symbol);
  void after_launch(bool has_succeeded);
  [[nodiscard]] bool is_wanted(const std::string& symbol, const CaptureSchedule::Shape& shape);
  void begin_snapshot(const LaunchCall& call);
  void finish_snapshot(Snapshot& snapshot);
  /// Calls `step`, and notes what it throws against the kernel that is being captured.
  void attempt(const std::function<void()>& step);
  void note_release(CUpti_CallbackId call, const void* parameters);
  void note_creation(CUpti_CallbackId call, const CUpti_CallbackData& data);

  const std::filesystem::path folder_;
  const std::string tag_ = unique_tag();
  PieceStore store_;
  CallGate gate_;
  std::atomic<int> stream_captures_ = 0;
  std::atomic<bool> was_gpu_busy_ = false;

  // These belong to the thread that has closed the gate.
  std::string symbol_;
  CaptureSchedule::Shape shape_;
  double closed_since_ = 0;
  int captures_ = 0;
  std::optional<Snapshot> snapshot_;

  std::mutex saving_;
  std::mutex mutex_;  ///< Guards the rest, and is never held during a driver call.
  Trace trace_;
  double traced_seconds_ = 0;
  bool has_changed_ = true;
  std::map<std::string, CaptureSchedule> schedules_;
  Allocations allocations_;
  Modules modules_;
  std::multiset<std::uint64_t> textures_;
};

}  // namespace launchfit::detail::inline survey
