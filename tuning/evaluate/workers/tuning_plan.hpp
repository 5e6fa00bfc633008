#pragma once

#include <filesystem>

#include "tuning/engine/engine.hpp"
#include "tuning/problem/problem.hpp"

namespace launchfit::detail::inline tuning {

/// How to go about a workload: what its file and the command line say, merged.
struct TuningPlan {
  SearchOptions search{};
  bool search_learns = true;  ///< If not, its proposals can be compiled any distance ahead.
  std::optional<std::size_t> expected_trials{};
  std::vector<int> devices{0};  ///< CUDA ordinals, all of one model of GPU.
  int jobs = 1;
  Deadlines deadlines{};
  std::filesystem::path journal{};  ///< Empty for none.
  std::filesystem::path worker{};   ///< As for a `WorkerProcess`.
  bool flushes_l2 = false;          ///< Before each timed launch.
  bool is_part = false;             ///< As in `EngineOptions`.
};

inline MakeSearcher searcher_for(SearchKind search) {
  if (search == SearchKind::Model) return model_search;
  return search == SearchKind::Exhaustive ? exhaustive_search : random_search;
}

inline bool has_budget(const StopRules& rules) {
  return rules.trials || rules.time || rules.fraction;
}

/// With no budget, only a search that learns stops before it has tried everything.
inline StopRules with_default_budget(StopRules rules, SearchKind search) {
  if (!has_budget(rules)) rules.trials = search == SearchKind::Model ? default_trials : SIZE_MAX;
  return rules;
}

}  // namespace launchfit::detail::inline tuning
