#pragma once

#include "support/clock.hpp"
#include "tools/tune/journal.hpp"
#include "tools/tune/progress.hpp"
#include "tools/tune/standings.hpp"
#include "tools/tune/tuning_plan.hpp"
#include "tools/tune/workload.hpp"
#include "tuning/search/search_run.hpp"

namespace launchfit::tools {

/// Keeps the journal, the standings and the search in step, from where earlier runs left them.
class Logbook {
 public:
  /// `started` is when this run began, by `steady_seconds`.
  Logbook(const Workload& workload, const TuningPlan& plan, const Circumstances& circumstances,
          Progress& progress, double started);

  /// The default configuration first, and none that has a result. Nothing once the search is over.
  std::optional<Parameters> next_candidate();

  /// Whether it is interrupted or out of time.
  bool must_stop() { return search_->must_stop(); }
  [[nodiscard]] StopReason stop_reason() const { return search_->reason(); }

  void enter(Record record);

  [[nodiscard]] const Standings& standings() const { return standings_; }
  [[nodiscard]] std::size_t resumed() const { return resumed_; }

  /// The default configuration failed, and half or more of the rest disagree with its stand-in.
  [[nodiscard]] bool is_disputed() const;

  /// Over all runs.
  [[nodiscard]] double elapsed_seconds() const;

  /// The record that counts for each configuration, in the order of measuring.
  void for_each_result(const std::function<void(const Record&)>& visit) const;

 private:
  void resume(const TuningPlan& plan);
  [[nodiscard]] bool has_stand_in() const;

  /// The journal's records, with their parameters in the space's order.
  void replay(const std::function<void(const detail::Point&, const Record&, std::size_t line)>&
                  visit) const;
  void tell_search(const Record& record);

  const Workload& workload_;
  const detail::SpaceModel& model_;
  Progress& progress_;
  double started_;
  Journal journal_;
  Standings standings_;
  std::unique_ptr<detail::SearchRun> search_;
  std::size_t resumed_ = 0;
  bool owes_default_ = false;
};

}  // namespace launchfit::tools
