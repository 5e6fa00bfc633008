#pragma once

#include "tuning/evaluate/workers/builder.hpp"

namespace launchfit::detail::inline tuning {

struct CompileReport {
  std::size_t compiled = 0;
  std::size_t cached = 0;  ///< Of those, how many the cache had.
  std::size_t refused = 0;
  bool was_interrupted = false;
};

/// Checks and caches what the plan's search would try, with no GPU. The search must not learn.
CompileReport compile_only(const Workload& workload, const TuningPlan& plan,
                           const std::string& architecture, Observer& observer);

}  // namespace launchfit::detail::inline tuning
