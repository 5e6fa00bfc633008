#pragma once

#include <launchfit/tuner.hpp>
#include "support/clock.hpp"
#include "tuning/engine/evaluator.hpp"
#include "tuning/engine/finals.hpp"
#include "tuning/engine/observer.hpp"
#include "tuning/formats/journal.hpp"
#include "tuning/search/search_run.hpp"

namespace launchfit::detail::inline tuning {

struct Deadlines {
  double launch_s = 10;
  double compile_s = 120;
};

struct EngineOptions {
  Space space{};
  std::optional<Parameters> first{};  ///< The default configuration, which is tried unasked.
  SearchOptions search{};
  FinalsPolicy finals{};
  std::string objective = time_measurement;  ///< The measurement that trials are ranked by.
  Statistic statistic = Statistic::Median;
  bool trusts_default = false;  ///< Outputs are checked against the default configuration's.
  /// The space is one part of a larger one. Whether most contradict the default is judged on the
  /// whole.
  bool is_part = false;
  std::filesystem::path journal{};  ///< Empty for none.
  RunFingerprint fingerprint{};
  Deadlines deadlines{};  ///< What the journal has as timed out under shorter ones is tried again.
  std::optional<std::size_t> expected_trials{};  ///< For the observer.
  ReadSeconds clock = steady_seconds;
  double seconds_spent = 0;  ///< On preparing, which counts towards a time budget.
};

/// The one tuning loop: asks a searcher, has an evaluator measure, ranks, and holds the finals.
class Engine {
 public:
  /// Goes on from what the journal holds. Throws ArgumentError, or InputError for the journal.
  Engine(EngineOptions options, Observer& observer);

  /// Throws InputError if the times in an earlier release's journal prove false.
  void run(IEvaluator& evaluator);

  [[nodiscard]] const ResultTable& results() const { return results_; }

  /// The verdict, or the leader if there is none. Nothing if none was measured, or `is_disputed`.
  [[nodiscard]] std::optional<TrialRecord> best() const;

  /// The trials of this run's last final that gave a verdict.
  [[nodiscard]] const std::vector<TrialRecord>& finalists() const { return finalists_; }

  /// Most configurations contradict the default; or that failed, and half or more of the rest
  /// contradict its stand-in.
  [[nodiscard]] bool is_disputed() const;

  /// Empty if the evaluator has not said, as in the journals of earlier releases.
  [[nodiscard]] OutputChecks checks() const;

  [[nodiscard]] StopReason stop_reason() const;
  [[nodiscard]] bool was_interrupted() const { return stop_reason() == StopReason::Interrupted; }

  /// Whether an interrupt or the loss of the device has left it without a whole final's verdict.
  [[nodiscard]] bool was_cut_short() const;

  [[nodiscard]] std::size_t resumed() const { return resumed_; }

  /// Over all runs.
  [[nodiscard]] double elapsed_seconds() const { return options_.clock() - started_; }

  // The rest is for evaluators.

  /// Takes a trial that has failed, or that has its score already.
  void record(TrialRecord trial, bool is_in_final = false);

  /// Takes trials that were measured in the same rounds, the leader first, and any that failed.
  /// Their scores are relative to the leader's, so they hold however the clocks drift between
  /// races.
  void record_race(std::vector<TrialRecord> trials);

  /// The same for the finalists, in the order given. Those with no samples cannot win.
  void record_final(std::vector<TrialRecord> trials);

  void warn(const std::string& message) { observer_.warn(message); }

  /// Of a time budget, if there is one and it applies.
  [[nodiscard]] std::optional<double> seconds_left() const;

  /// Ends the tuning, since no more can be measured.
  void record_loss_of_device() { has_lost_device_ = true; }

  /// Whether it is interrupted or has lost the device; and whether either is so or time is up.
  bool is_cancelled();
  bool must_stop();

 private:
  void resume();
  void search(IEvaluator& evaluator);
  void replace_straggler(IEvaluator& evaluator);
  void hold_finals(IEvaluator& evaluator);
  void reserve_time_for_finals(const IEvaluator& evaluator);
  void tell_search(const TrialRecord& trial);
  void keep(TrialRecord trial);
  void reduce_samples(TrialRecord& trial) const;
  [[nodiscard]] double default_time_us() const;
  [[nodiscard]] bool was_cancelled() const;
  [[nodiscard]] bool is_unproven(const TrialRecord& trial) const;
  [[nodiscard]] bool needs_final() const;
  [[nodiscard]] bool trusts_default() const;
  [[nodiscard]] bool has_stand_in() const;
  [[nodiscard]] std::vector<Parameters> next_finalists() const;

  const EngineOptions options_;
  Observer& observer_;
  double started_ = options_.clock() - options_.seconds_spent;
  std::optional<Journal> journal_;
  ResultTable results_{options_.space, options_.first};
  std::unique_ptr<SearchRun> search_;
  FinalsEvidence evidence_;
  std::vector<TrialRecord> finalists_;
  OutputChecks checks_;
  /// What choosing each configuration took, until it has a result.
  std::unordered_map<std::string, double> search_seconds_;
  std::size_t resumed_ = 0;
  bool ignores_budget_ = false;
  bool has_lost_device_ = false;
  bool has_whole_verdict_ = true;  ///< False if the last final was cancelled before its end.
};

}  // namespace launchfit::detail::inline tuning
