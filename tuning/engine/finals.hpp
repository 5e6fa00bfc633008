#pragma once

#include "tuning/engine/result_table.hpp"

namespace launchfit::detail::inline tuning {

/// Which configurations are timed again once the search is over, and on what terms.
struct FinalsPolicy {
  std::size_t most = 1;
  double within = 1;  ///< A finalist's score over the leader's.
  /// How many more may join for a single sample that was better than any of the leader's. A busy
  /// host only adds time, and can make a fast configuration look like a crowd of slower ones.
  std::size_t most_outsiders = 0;
  bool always_has_default = false;  ///< However slow it is, so that the gain is measured afresh.
  bool ties_go_by_space = false;    ///< By the order of the space's values, and not by score.
  /// The most of a time budget that is kept for the finals. With none they ignore the budget.
  std::optional<double> share_of_budget{};
  /// Otherwise an earlier run's verdict needs no new final. It stands until one ends in either
  /// case.
  bool is_held_in_every_run = false;
  /// A trial with no `check_s` is from a release whose checks and times could be false. A final is
  /// then held, whatever the time budget.
  bool doubts_earlier_releases = false;
};

/// What the engine knows of a run besides its table.
struct FinalsEvidence {
  std::unordered_map<const TrialRecord*, double> best_samples{};  ///< In any race of this run.
  bool is_default_from_journal = false;  ///< Then its time was taken at other clocks.
};

/// In the order that settles ties. The default configuration is first if it is close to the leader.
std::vector<Parameters> choose_finalists(const ResultTable& results, const FinalsEvidence& evidence,
                                         const FinalsPolicy& policy, const SpaceModel& space);

}  // namespace launchfit::detail::inline tuning
