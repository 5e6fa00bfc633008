#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "service/learning/results.hpp"
#include "service/learning/trials.hpp"
#include "service/src/brief_mutex.hpp"
#include "service/src/planner.hpp"
#include "service/src/worker.hpp"

namespace launchfit::detail {

/// Connects look-ups to the trials, and the trials to CUPTI or to events. Thread-safe. One
/// background thread collects times, and another saves results.
class Learner final : private ITraceSink {
 public:
  Learner(const Options& options, const Log& log, Planner& planner, IPlatform& platform);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner() { stop(); }

  /// Ends the background threads and the tracing. No look-up may follow.
  void stop();

  /// The lesson that a look-up belongs to, opened if it is due; null past the limit on lessons.
  /// `start` is what would be served without learning. `has_stream` is true inside `launch`.
  Lesson* lesson_for(const Answer& start, const Request& request, bool has_stream);

  /// The same, but it starts nothing. Null if there is none.
  [[nodiscard]] Lesson* find(const Answer& start) const;

  /// For a lesson that is not settled. Only the first may give an untried size.
  Launch hand_out(Lesson& lesson, const Answer& start, const Request& request, bool has_stream);
  Launch best(const Lesson& lesson, const Answer& start, const Request& request);

  /// Whether nothing may be tried or timed on the stream.
  bool is_capturing(CUstream_st* stream) { return stopwatch_ && stopwatch_->is_capturing(stream); }

  /// Whether each `launch` must go through `time`.
  [[nodiscard]] bool is_timing_with_events() const { return clock_ == Timer::Events && is_timing_; }
  void time(const Plan& plan, CUstream_st* stream, const Launch& launch, const LaunchBody& body);

  /// Takes in what has ended, closes the open lessons, and gives every lesson.
  std::vector<Outcome> conclude();

 private:
  enum class Timer { Undecided, Cupti, Events };

  void on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes) override;
  void on_records(const std::vector<LaunchRecord>& records) override;

  Lesson* add_lesson(const Answer& start);
  void open(Lesson& lesson, const Answer& start, const Request& request);
  void want_timing(std::unique_lock<BriefMutex>& lock, bool wait);
  Worker::Pause step();
  Worker::Pause tend_timing(Warnings& notices);
  void collect();
  std::vector<LaunchRecord> take_inbox();
  void start_timing(Warnings& notices);
  void stop_timing();
  Worker::Pause save_finished();

  const Options& options_;
  const Log& log_;
  Planner& planner_;
  IPlatform& platform_;
  const std::unique_ptr<IStopwatch> stopwatch_;

  struct Entry {
    Entry(const Lesson::Key& key, const LaunchConfiguration& before) : lesson(key, before) {}
    [[nodiscard]] Lesson::Key key() const { return lesson.subject; }
    mutable Lesson lesson;
  };
  ConcurrentIndex<Entry> lessons_;
  std::atomic<int> lesson_count_{0};

  /// Held while starting, polling and stopping, and taken before `mutex_`.
  std::mutex timer_mutex_;
  std::unique_ptr<ITracer> tracer_;
  std::atomic<Timer> clock_{Timer::Undecided};
  bool needs_release_ = false;

  std::mutex inbox_mutex_;
  std::vector<LaunchRecord> inbox_;

  /// Never held while calling CUDA or the log.
  BriefMutex mutex_;
  std::condition_variable_any timing_started_;
  Trials trials_;
  std::vector<Lesson*> unsaved_;
  std::unordered_map<const Plan*, KernelId> kernel_ids_;
  std::atomic<bool> is_timing_{false};
  bool is_wanted_ = false;
  Clock::duration patience_ = std::chrono::seconds{1};
  std::uint32_t event_launches_ = 0;
  bool has_failed_to_save_ = false;  ///< The saver's alone.

  Worker saver_{log_, [this] { return save_finished(); }};
  Worker collector_{log_, [this] { return step(); }};
};

}  // namespace launchfit::detail
