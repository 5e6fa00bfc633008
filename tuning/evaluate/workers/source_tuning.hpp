#pragma once

#include "tuning/evaluate/workers/tuning_plan.hpp"
#include "tuning/evaluate/workers/workload.hpp"

namespace launchfit::detail {

/// A problem file's kernel, tuned in worker processes.
struct SourceTuning {
  std::unique_ptr<Engine> engine{};
  DeviceKey device{};
  std::optional<TunedVariant> winner{};
};

SourceTuning tune_in_workers(const Workload& workload, const TuningPlan& plan, Observer& observer);

/// Whether the time of a stored winner says nothing any more, since a whole tuning has tried it
/// again or no longer allows it.
bool outdates(const SourceTuning& tuning, const Workload& workload, const TunedVariant& stored);

/// Saves the winner, if there is one. Gives a stored variant that stays in its place. Throws
/// SaveError.
std::optional<Parameters> save_winner(const SourceTuning& tuning, const Workload& workload,
                                      const std::filesystem::path& profile);

}  // namespace launchfit::detail
