#include "tuning/search/replay.hpp"

#include <algorithm>
#include <cmath>

#include "support/clock.hpp"

namespace launchfit {
namespace detail {

Recording::Recording(const History& recorded) {
  std::vector<const Parameters*> configurations;
  for (const Observation& result : recorded) configurations.push_back(&result.parameters);
  space_ = space_of(configurations);
  for (const auto& [parameters, time_us] : recorded) {
    const std::optional<Point> point = space_.model().point_of(parameters);
    if (!point || !time_us || !std::isfinite(*time_us) || *time_us <= 0) continue;
    double& kept = times_.try_emplace(*point, *time_us).first->second;
    kept = std::min(kept, *time_us);
    optimum_us_ = optimum_us_ == 0 ? kept : std::min(optimum_us_, kept);
  }
  if (times_.empty()) throw ArgumentError("no result has a time, so there is no optimum to find");
}

Replay Recording::replay(const SearchOptions& options, std::size_t group) const {
  if (group == 0) throw ArgumentError("replay needs a group of 1 or more");
  SearchRun run{{space_, options.seed, options.history}, options, steady_seconds, steady_seconds()};
  Replay replay;
  for (auto asked = run.next(group); !asked.empty(); asked = run.next(group)) {
    for (Parameters& parameters : asked) {
      const auto found = times_.find(space_.model().point_of(parameters).value_or(Point{}));
      Observation& result = replay.asked.emplace_back(Observation{std::move(parameters)});
      if (found != times_.end()) {
        result.time_us = found->second;
        replay.fraction = std::max(replay.fraction, optimum_us_ / found->second);
      }
      run.record(result, result.time_us);
    }
  }
  replay.stop_reason = run.reason();
  return replay;
}

}  // namespace detail

Replay replay(const History& recorded, const SearchOptions& options, std::size_t group) {
  return detail::Recording{recorded}.replay(options, group);
}

}  // namespace launchfit
