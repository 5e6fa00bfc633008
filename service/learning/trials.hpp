#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "service/learning/ledger.hpp"
#include "service/learning/summary.hpp"
#include "service/learning/time_budget.hpp"
#include "service/learning/turns.hpp"
#include "service/src/answer.hpp"

namespace launchfit::detail {

/// Runs the open lessons: hands out their candidates, credits the times that come back, and says
/// whether timing is still worth its cost. It reads no clock and calls no CUDA, and is for one
/// thread at a time.
class Trials {
 public:
  explicit Trials(double budget_percent) : budget_(budget_percent) {}

  /// Opens a parked lesson for a search, or a settled one for a check.
  /// With too many open already, it stays as it is for a while.
  void open(Lesson& lesson, std::unique_ptr<Study> study, Clock::time_point now);

  /// The best known launch for an open lesson. `start` is what would be served without learning.
  [[nodiscard]] static Launch best(const Lesson& lesson, const Answer& start,
                                   const Request& request);

  /// A launch to time. A thread is given the same candidate until it has launched it, and its first
  /// is the best known. So one that keeps its first answer, or never launches, sees no trial.
  Launch hand_out(Lesson& lesson, const Answer& start, const Request& request,
                  std::thread::id thread, Clock::time_point now);

  void on_launch(std::uint32_t id, KernelId kernel, const LaunchConfiguration& sizes,
                 std::thread::id thread);
  void on_records(std::span<const LaunchRecord> records, Clock::time_point now);

  /// A copy of a contest, for the caller to review while others use these trials.
  struct Review {
    Lesson* lesson;
    std::uint32_t study;
    Contest contest;
  };

  /// Nothing if the lesson needs none. Only `open`, `hand_out` and `on_launch` may change anything
  /// until `end_review`.
  std::optional<Review> begin_review(Lesson& lesson);
  void end_review(Review review);

  /// Ends the lessons that are over, or not worth going on with.
  void close_finished(Clock::time_point now);

  /// How long times may wait before a search would lose much by the delay.
  [[nodiscard]] Clock::duration tolerable_delay(Clock::time_point now) const;

  /// Timing is starting or ending, and launches on the way will have no record.
  void restart(Clock::time_point now);

  /// How long it is since an open lesson last gained from timing.
  [[nodiscard]] Clock::duration fruitless_for(Clock::time_point now) const {
    return now - last_gain_;
  }

  /// How long it is since a search last opened or gained from timing.
  [[nodiscard]] Clock::duration since_last_search(Clock::time_point now) const {
    return now - last_search_;
  }

  [[nodiscard]] const std::vector<Lesson*>& open_lessons() const { return open_; }

  /// Whether any open lesson is not paused.
  [[nodiscard]] bool needs_timing() const;

  /// Whether it is a search that is waiting for the budget.
  [[nodiscard]] bool is_paused(const Study& study) const {
    return !study.is_a_safeguard() && (!budget_.allows_searches() || study.unaffordable_us > 0);
  }

  [[nodiscard]] bool is_waiting_for_budget() const;

  /// Pauses or resumes the searches, by what learning has cost and saved until now.
  void review_budget(Clock::time_point now);

  /// Counts time that a look-up has spent on learning.
  void charge(Clock::duration time) { set_up_ += time; }

  /// Counts what the lesson's result has saved since that was last counted.
  void take_savings(Lesson& lesson) { saved_us_ += lesson.take_savings_us(); }

  [[nodiscard]] TimeAccount account(Clock::time_point now) const;
  [[nodiscard]] const TimeBudget& budget() const { return budget_; }
  [[nodiscard]] const TraceTotals& totals() const { return totals_; }

  /// Ends every open lesson: those with a result keep it, and other searches are parked.
  void close_all(Clock::time_point now);

  /// The same, but the next look-up that can time a search opens it again.
  void start_over(Clock::time_point now);

  /// The lessons that have gained or lost a result since the last call.
  std::vector<Lesson*> take_finished() { return std::exchange(finished_, {}); }

 private:
  /// Timing costs each launch about a microsecond, so this much is some 20 ms.
  static constexpr double full_allowance = 20'000;

  /// Above this many overlaps, trials would be spent on times that must be thrown away.
  static constexpr int overlaps_to_pause = 16;

  std::size_t choose(Lesson& lesson, std::thread::id thread);
  bool may_try(Lesson& lesson);
  std::size_t take_turn(Lesson& lesson);
  [[nodiscard]] TraceTotals::Load load_for(const Lesson& lesson) const;
  [[nodiscard]] double share_of(const Lesson& lesson) const;
  std::optional<SetAsideReason> reason_to_stop(Lesson& lesson) const;
  void credit(const LaunchRecord& record, std::span<const LaunchRecord> nearby,
              Clock::time_point now);
  void credit_alone(Lesson& lesson, const Note& note, double time_us, bool overlapped,
                    Clock::time_point now);
  void credit_in_batch(Study& study, const Note& note, double time_us, Clock::time_point now);
  void count_launch();
  void advance_turns();
  void gain(Study& study, double time_us, Clock::time_point now);
  void leave_stage(const Lesson& lesson);
  void close(Lesson& lesson, SetAsideReason reason, Clock::time_point now);

  std::vector<Lesson*> open_;
  std::vector<Lesson*> finished_;
  Ledger ledger_;
  std::vector<LaunchRecord> recent_;

  /// Lessons take turns one at a time, or each would be noise to the others.
  Lesson* on_stage_ = nullptr;
  int asked_of_others_ = 0;
  Turns turns_;

  TraceTotals totals_;
  TimeBudget budget_;
  std::optional<Clock::time_point> began_at_;
  Clock::duration set_up_{};
  double lost_in_trials_us_ = 0;  ///< Negative where trials have been faster on the whole.
  double saved_us_ = 0;

  std::uint32_t studies_ = 0;
  std::int64_t traced_launches_ = 0;
  double allowance_ = 0;  ///< Launches that may still be timed to no purpose, for the searches.
  Clock::time_point last_gain_{};
  Clock::time_point last_search_{};
};

}  // namespace launchfit::detail
