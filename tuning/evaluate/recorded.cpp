#include "tuning/evaluate/recorded.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "tuning/formats/results_file.hpp"

namespace launchfit {
namespace detail::inline tuning {

void RecordedEvaluator::submit(const std::vector<Parameters>& group, Engine& engine) {
  for (const Parameters& parameters : group) {
    engine.record(look_up_(parameters));
    const double until = steady_seconds() + seconds_each_;
    while (steady_seconds() < until && !engine.is_cancelled())
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
}

void RecordedEvaluator::submit_final(const std::vector<Parameters>& finalists, Engine& engine) {
  std::vector<TrialRecord> trials;
  for (const Parameters& parameters : finalists) {
    for (auto& [name, measurement] : trials.emplace_back(look_up_(parameters)).measurements)
      measurement.samples = {measurement.value};
  }
  engine.record_final(std::move(trials));
}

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
  const auto look_up = [this](const Parameters& parameters) {
    const auto found = times_.find(space_.model().point_of(parameters).value_or(Point{}));
    return recorded_trial(
        {parameters, found == times_.end() ? std::nullopt : std::optional{found->second}}, {});
  };
  RecordedEvaluator evaluator{look_up, group};
  Observer silent;
  Engine engine{{.space = space_, .search = options}, silent};
  engine.run(evaluator);

  Replay replay{.stop_reason = engine.stop_reason()};
  for (const TrialRecord& trial : engine.results().trials())
    replay.asked.push_back(observation_of(trial));
  if (const std::optional<TrialRecord> best = engine.best())
    replay.fraction = optimum_us_ / best->score;
  return replay;
}

}  // namespace detail::inline tuning

Replay replay(const History& recorded, const SearchOptions& options, std::size_t group) {
  return detail::Recording{recorded}.replay(options, group);
}

}  // namespace launchfit
