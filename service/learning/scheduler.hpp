#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "service/learning/launch_correlator.hpp"
#include "service/learning/summary.hpp"
#include "service/learning/throughput_windows.hpp"
#include "service/learning/time_budget.hpp"
#include "service/src/resolved_launch.hpp"

namespace launchfit::detail::inline service {

/// Runs the open tasks: hands out their candidates, credits the times that come back, and says
/// whether timing is still worth its cost. It reads no clock and calls no CUDA, and is for one
/// thread at a time.
class LearningScheduler {
 public:
  explicit LearningScheduler(double budget_percent) : budget_(budget_percent) {}

  /// Opens a parked task for a search, or a settled one for a check.
  /// With too many open already, it stays as it is for a while.
  void open(LearningTask& task, std::unique_ptr<SearchState> active, Clock::time_point now);

  /// The best known launch for an open task. `start` is what would be served without learning.
  [[nodiscard]] static Launch best(const LearningTask& task, const ResolvedLaunch& start,
                                   const Request& request);

  /// A launch to time. A thread is given the same candidate until it has launched it, and its first
  /// is the best known. So one that keeps its first answer, or never launches, sees no trial.
  Launch hand_out(LearningTask& task, const ResolvedLaunch& start, const Request& request,
                  std::thread::id thread, Clock::time_point now);

  void on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes,
                 std::thread::id thread);
  void on_records(std::span<const LaunchRecord> records, Clock::time_point now);

  /// A copy of a search, for the caller to review while other threads use the scheduler.
  struct Review {
    LearningTask* task;
    std::uint32_t serial;
    OnlineSearch search;
  };

  /// Nothing if the task needs none. Only `open`, `hand_out` and `on_launch` may change anything
  /// until `end_review`.
  std::optional<Review> begin_review(LearningTask& task);
  void end_review(Review review);

  /// Ends the tasks that are over, or not worth going on with.
  void close_finished(Clock::time_point now);

  /// How long times may wait before a search would lose much by the delay.
  [[nodiscard]] Clock::duration tolerable_delay(Clock::time_point now) const;

  /// Timing is starting or ending, and launches on the way will have no record.
  void restart(Clock::time_point now);

  /// How long it is since an open task last gained from timing.
  [[nodiscard]] Clock::duration fruitless_for(Clock::time_point now) const {
    return now - last_gain_;
  }

  /// How long it is since a search last opened or gained from timing.
  [[nodiscard]] Clock::duration since_last_search(Clock::time_point now) const {
    return now - last_search_;
  }

  [[nodiscard]] const std::vector<LearningTask*>& open_tasks() const { return open_; }

  /// Whether any open task is not paused.
  [[nodiscard]] bool needs_timing() const;

  /// Whether it is a search that is waiting for the budget.
  [[nodiscard]] bool is_paused(const SearchState& active) const {
    return !active.is_a_safeguard() && (!budget_.allows_searches() || active.unaffordable_us > 0);
  }

  [[nodiscard]] bool is_waiting_for_budget() const;

  /// Pauses or resumes the searches, by what learning has cost and saved until now.
  void review_budget(Clock::time_point now);

  /// Counts time that a look-up has spent on learning.
  void charge(Clock::duration time) { set_up_ += time; }

  /// Counts what the task's result has saved since that was last counted.
  void take_savings(LearningTask& task) { saved_us_ += task.take_savings_us(); }

  [[nodiscard]] TimeAccount account(Clock::time_point now) const;
  [[nodiscard]] const TimeBudget& budget() const { return budget_; }
  [[nodiscard]] const TraceTotals& totals() const { return totals_; }

  /// Ends every open task: those with a result keep it, and other searches are parked.
  void close_all(Clock::time_point now);

  /// The same, but the next look-up that can time a search opens it again.
  void start_over(Clock::time_point now);

  /// The tasks that have gained or lost a result since the last call.
  std::vector<LearningTask*> take_finished() { return std::exchange(finished_, {}); }

 private:
  /// Timing costs each launch about a microsecond, so this much is some 20 ms.
  static constexpr double full_allowance = 20'000;

  /// Above this many overlaps, trials would be spent on times that must be thrown away.
  static constexpr int overlaps_to_pause = 16;

  std::size_t choose(LearningTask& task, std::thread::id thread);
  bool may_try(LearningTask& task);
  std::size_t next_in_window(LearningTask& task);
  [[nodiscard]] TraceTotals::Load load_for(const LearningTask& task) const;
  [[nodiscard]] double share_of(const LearningTask& task) const;
  std::optional<SetAsideReason> reason_to_stop(LearningTask& task) const;
  void credit(const LaunchRecord& record, std::span<const LaunchRecord> nearby,
              Clock::time_point now);
  void credit_alone(LearningTask& task, const PendingLaunch& pending, double time_us,
                    bool overlapped, Clock::time_point now);
  void credit_in_batch(SearchState& active, const PendingLaunch& pending, double time_us,
                       Clock::time_point now);
  void count_launch();
  void advance_windows();
  void gain(SearchState& active, double time_us, Clock::time_point now);
  void stop_windows(const LearningTask& task);
  void close(LearningTask& task, SetAsideReason reason, Clock::time_point now);

  std::vector<LearningTask*> open_;
  std::vector<LearningTask*> finished_;
  LaunchCorrelator correlator_;
  std::vector<LaunchRecord> recent_;

  /// Tasks take turns one at a time, or each would be noise to the others.
  LearningTask* windowed_task_ = nullptr;
  int asked_of_others_ = 0;
  ThroughputWindows windows_;

  TraceTotals totals_;
  TimeBudget budget_;
  std::optional<Clock::time_point> began_at_;
  Clock::duration set_up_{};
  double lost_in_trials_us_ = 0;  ///< Negative where trials have been faster on the whole.
  double saved_us_ = 0;

  std::uint32_t last_serial_ = 0;
  std::int64_t traced_launches_ = 0;
  double allowance_ =
      0;  ///< How many more launches may be traced without giving any search a sample.
  Clock::time_point last_gain_{};
  Clock::time_point last_search_{};
};

}  // namespace launchfit::detail::inline service
