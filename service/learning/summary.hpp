#pragma once

#include <span>
#include <string>
#include <vector>

#include "service/learning/results.hpp"
#include "service/learning/trace_totals.hpp"

namespace launchfit::detail::inline service {

/// Estimates of what learning has done to the job's time.
struct TimeAccount {
  double job_us = 0;  ///< Since learning began.
  double lost_us = 0;
  double saved_us = 0;
};

/// What a run has learned, and at what cost.
struct Conclusion {
  std::vector<Outcome> outcomes{};  ///< Of what this run searched or withdrew, costliest first.
  TimeAccount account{};
  double possible_savings_us = 0;  ///< Had every result been served from the start.
  std::vector<ProgressUpdate> progress{};
};

/// All but the `progress`. Needs the learner's lock held.
Conclusion conclusion_of(std::span<LearningTask* const> tasks, const TraceTotals& totals,
                         const TimeAccount& account);

/// A row for each outcome, and then a line for the job.
std::string summary_of(const Conclusion& conclusion);

}  // namespace launchfit::detail::inline service
