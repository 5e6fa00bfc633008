#include "tuning/engine/result_table.hpp"

#include <algorithm>

namespace launchfit::detail::inline tuning {

void ResultTable::add(TrialRecord trial) {
  const std::optional<Point> point = space_.model().point_of(trial.parameters);
  if (!point) return;
  trial.parameters = space_.model().parameters_of(*point);
  verdict_ = trial.is_final ? std::optional{trial} : std::nullopt;
  if (trial.is_final) return;

  const auto [place, is_new] = by_point_.try_emplace(*point, trials_.size());
  TrialRecord& kept = is_new ? trials_.emplace_back() : trials_[place->second];
  ranking_.erase({kept.score, place->second});
  kept = std::move(trial);
  if (kept.is_twin) return;
  if (!kept.launch_digest.empty()) by_launch_.try_emplace(kept.launch_digest, &kept);
  if (kept.score == 0) return;
  ranking_.emplace(kept.score, place->second);
  if (first_measured_ == nullptr) first_measured_ = &kept;
}

std::size_t ResultTable::count(TrialOutcome outcome) const {
  return static_cast<std::size_t>(std::ranges::count(trials_, outcome, &TrialRecord::outcome));
}

std::size_t ResultTable::twins() const {
  return static_cast<std::size_t>(std::ranges::count_if(trials_, &TrialRecord::is_twin));
}

std::size_t ResultTable::contradictions() const {
  return static_cast<std::size_t>(std::ranges::count_if(trials_, &TrialRecord::contradicts));
}

const TrialRecord* ResultTable::find(const Parameters& parameters) const {
  const std::optional<Point> point = space_.model().point_of(parameters);
  const auto found = point ? by_point_.find(*point) : by_point_.end();
  return found == by_point_.end() ? nullptr : &trials_[found->second];
}

const TrialRecord* ResultTable::leader() const {
  return ranking_.empty() ? nullptr : &trials_[ranking_.begin()->second];
}

const TrialRecord* ResultTable::twin_of(const std::string& launch_digest) const {
  const auto found = by_launch_.find(launch_digest);
  return found == by_launch_.end() ? nullptr : found->second;
}

const TrialRecord* ResultTable::example(TrialOutcome outcome) const {
  const auto found = std::ranges::find(trials_, outcome, &TrialRecord::outcome);
  return found == trials_.end() ? nullptr : &*found;
}

const TrialRecord* ResultTable::reference() const {
  for (const TrialRecord* trial : {of_default(), first_measured_}) {
    if (trial != nullptr && !trial->has_failed()) return trial;
  }
  return leader();
}

}  // namespace launchfit::detail::inline tuning
