#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include <launchfit/search.hpp>
#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// Seconds from any fixed moment.
using ReadSeconds = std::function<double()>;

inline constexpr std::size_t default_trials = 200;

std::size_t trials_in_fraction(double fraction, std::uint64_t count);

/// Holds any searcher to its contract, and to the stop rules.
class SearchRun {
 public:
  /// The time rule counts from `started`. Throws ArgumentError for a rule that makes no sense.
  SearchRun(const SearchStart& start, const SearchOptions& options, ReadSeconds clock,
            double started);

  /// Up to `most` configurations that have not been handed out. None once the search has ended.
  std::vector<Parameters> next(std::size_t most);

  /// Once the budget of trials is handed out, gives one more in place of one that will get no
  /// result. None if the search has ended for another reason, or the space has no more.
  std::vector<Parameters> replacement();

  /// Hands out a configuration of the caller's choice, which counts as a trial.
  void reserve(const Parameters& parameters);

  /// `measured_us` is what the target is compared with, where the searcher's time is corrected. A
  /// result that `is_free` does not count as a trial.
  void record(const Observation& result, std::optional<double> measured_us, bool is_free);

  /// The first yes ends the search.
  bool is_interrupted();

  /// Makes the time rule end the search that much earlier.
  void reserve_seconds(double seconds) { reserved_seconds_ = seconds; }

  /// Whether it is interrupted or out of time. The first yes ends the search.
  bool must_stop();

  [[nodiscard]] StopReason reason() const { return reason_.value_or(StopReason::Exhausted); }

 private:
  void end(StopReason reason);
  std::vector<Parameters> next_ranked(std::size_t most);

  Space space_;
  StopRules rules_;
  std::deque<Parameters> ranked_;  ///< What is left of the ranking.
  ReadSeconds clock_;
  double started_;
  double reserved_seconds_ = 0;
  std::size_t most_trials_;
  StopReason reason_at_most_ = StopReason::Trials;
  std::unique_ptr<ISearcher> searcher_;
  /// Each point that was handed out, with its result once there is one.
  std::unordered_map<Point, std::optional<std::optional<double>>, PointHash> handed_out_;
  std::size_t free_results_ = 0;
  std::optional<double> best_us_;
  std::size_t trials_since_progress_ = 0;
  std::optional<StopReason> reason_;
};

}  // namespace launchfit::detail::inline tuning
