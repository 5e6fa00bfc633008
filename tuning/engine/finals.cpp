#include "tuning/engine/finals.hpp"

#include <algorithm>

namespace launchfit::detail::inline tuning {
namespace {

using Finalists = std::vector<const TrialRecord*>;

void add_outsiders(Finalists& finalists, const ResultTable& results, const FinalsEvidence& evidence,
                   std::size_t most) {
  const auto best_sample = [&](const TrialRecord* trial) {
    const auto found = evidence.best_samples.find(trial);
    return found == evidence.best_samples.end() ? trial->score : found->second;
  };
  Finalists outsiders;
  for (const auto& [score, position] : results.ranking()) {
    const TrialRecord* const trial = &results.trials()[position];
    if (best_sample(trial) < best_sample(results.leader()) &&
        std::ranges::count(finalists, trial) == 0)
      outsiders.push_back(trial);
  }
  std::ranges::stable_sort(outsiders, {}, best_sample);
  outsiders.resize(std::min(outsiders.size(), most));
  finalists.insert(finalists.end(), outsiders.begin(), outsiders.end());
}

}  // namespace

std::vector<Parameters> choose_finalists(const ResultTable& results, const FinalsEvidence& evidence,
                                         const FinalsPolicy& policy, const SpaceModel& space) {
  if (results.leader() == nullptr) return {};
  const double worst_score = policy.within * results.leader()->score;
  Finalists finalists;
  for (const auto& [score, position] : results.ranking()) {
    if (finalists.size() == policy.most || score > worst_score) break;
    finalists.push_back(&results.trials()[position]);
  }
  if (policy.most_outsiders > 0) add_outsiders(finalists, results, evidence, policy.most_outsiders);
  if (policy.ties_go_by_space) {
    std::ranges::sort(finalists, {},
                      [&](const TrialRecord* trial) { return space.point_of(trial->parameters); });
  }
  if (const TrialRecord* const first = results.of_default(); first != nullptr && first->score > 0) {
    const bool was_chosen = std::erase(finalists, first) != 0;
    if (was_chosen || (!policy.always_has_default && first->score <= worst_score)) {
      finalists.insert(finalists.begin(), first);
    } else if (policy.always_has_default || evidence.is_default_from_journal) {
      finalists.push_back(first);
    }
  }
  std::vector<Parameters> configurations(finalists.size());
  std::ranges::transform(finalists, configurations.begin(), &TrialRecord::parameters);
  return configurations;
}

}  // namespace launchfit::detail::inline tuning
