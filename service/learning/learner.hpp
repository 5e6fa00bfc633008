#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include <launchfit/errors.hpp>
#include "service/learning/saved_progress.hpp"
#include "service/learning/scheduler.hpp"
#include "service/learning/task_index.hpp"
#include "service/src/brief_mutex.hpp"
#include "service/src/planner.hpp"
#include "service/src/worker.hpp"

namespace launchfit::detail::inline service {

/// Connects look-ups to the scheduler, and the scheduler to CUPTI or to events. Thread-safe. One
/// background thread collects times, and another saves results.
class Learner final : private ITraceSink {
 public:
  /// Makes the tracer, which is safest before the host starts CUDA.
  Learner(const Options& options, const Log& log, Planner& planner, IPlatform& platform);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner() { stop(); }

  /// Ends the background threads and the tracing. No look-up may follow.
  void stop();

  /// A task as one look-up found it.
  struct Found {
    LearningTask* task;           ///< Null if there is none.
    const Launch* served;         ///< The task's.
    const ResolvedLaunch& start;  ///< What is served when nothing is being tried.
  };

  /// `planned` is what would be served without learning.
  Found locate(const ResolvedLaunch& planned, const Request& request);

  /// Whether a look-up may just be served `found.start`. It counts towards the next check if it
  /// `takes_trials`. Takes no lock.
  [[nodiscard]] bool is_settled(const Found& found, bool takes_trials) const {
    LearningTask* const task = found.task;
    return task != nullptr && task->state == LearningTask::State::Settled &&
           task->served == found.served &&
           (!takes_trials ||
            task->schedule.count_look_up(round_of_checks_) == CheckSchedule::Due::No);
  }

  /// Only `hand_out` may give an untried size, or start a search or a check. `has_stream` is true
  /// inside `launch`. Neither waits over 2 ms for the lock.
  Launch hand_out(const Found& found, const Request& request, bool has_stream);
  Launch best(const Found& found, const Request& request);

  /// Whether nothing may be tried or timed on the stream.
  bool is_capturing(CUstream_st* stream) { return stopwatch_ && stopwatch_->is_capturing(stream); }

  /// Whether each `launch` must go through `time`.
  [[nodiscard]] bool is_timing_with_events() const { return clock_ == Timer::Events && is_timing_; }
  void time(const Plan& plan, CUstream_st* stream, const Launch& launch, const LaunchBody& body);

  /// Takes in what has ended, and closes the open tasks.
  Conclusion conclude();

  /// Saves a conclusion's `progress`. A failure is only logged.
  void save_progress(std::vector<ProgressUpdate> updates) { progress_.save(std::move(updates)); }

 private:
  enum class Timer { Cupti, Events };

  void on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes) override;
  void on_records(const std::vector<LaunchRecord>& records) override;

  Launch run_task(const Found& found, const Request& request, bool has_stream);
  std::optional<SearchState::Purpose> count_look_up(const Found& found);
  std::optional<SearchState::Purpose> count_settled_look_up(LearningTask& task);
  void recall_progress();
  std::unique_ptr<SearchState> make_search(const ResolvedLaunch& start, const Request& request);
  [[nodiscard]] bool is_shared(const ResolvedLaunch& start) const;
  void want_timing();
  void report_no_tracing();
  Worker::Pause step();
  Worker::Pause tend_timing();
  void collect();
  void review();
  std::vector<LaunchRecord> take_inbox();
  void start_timing();
  void stop_timing();
  void fall_back_on_events(const DeviceError& cause);
  Worker::Pause save_finished();

  const Options& options_;
  const Log& log_;
  Planner& planner_;
  const std::unique_ptr<IStopwatch> stopwatch_;

  TaskIndex tasks_{log_, planner_};
  SavedProgress progress_{options_, log_};
  std::atomic<std::uint32_t> round_of_checks_{0};

  /// Held while starting, polling and stopping, and taken before `mutex_`.
  std::mutex timer_mutex_;
  std::unique_ptr<ITracer> tracer_;  ///< Null if there never was one.
  Worker::Pause delay_{};            ///< How long the tracer may hold records back.
  std::atomic<Timer> clock_{Timer::Cupti};
  std::string why_no_tracing_;  ///< Written once, before `has_notice_` is set.
  std::atomic<bool> has_notice_{false};

  std::mutex inbox_mutex_;
  std::vector<LaunchRecord> inbox_;

  /// Never held while calling CUDA or the log.
  BriefMutex mutex_;
  LearningScheduler scheduler_{options_.learn_budget};
  std::vector<LearningTask*> unsaved_;
  std::atomic<bool> is_timing_{false};
  std::atomic<bool> is_wanted_{false};
  std::atomic<Clock::time_point> search_expected_at_{};
  Clock::duration patience_ = std::chrono::seconds{1};
  std::uint32_t event_launches_ = 0;
  bool has_failed_to_save_ = false;  ///< Only the saving thread uses it.

  Worker saver_{log_, [this] { return save_finished(); }};
  Worker collector_{log_, [this] { return step(); }};
};

}  // namespace launchfit::detail::inline service
