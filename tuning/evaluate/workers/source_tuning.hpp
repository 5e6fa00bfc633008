#pragma once

#include <launchfit/source_kernel.hpp>
#include "tuning/evaluate/workers/tuning_plan.hpp"
#include "tuning/evaluate/workers/workload.hpp"

namespace launchfit::detail::inline tuning {

/// A problem file's kernel, tuned in worker processes.
struct SourceTuning {
  std::unique_ptr<Engine> engine{};
  DeviceKey device{};
  std::vector<TunedVariant> winners{};  ///< The same parameters for each size; none if nothing won.
};

/// Has the search try a winner that an earlier release saved for this very problem. That may have
/// been wrong or falsely timed, and would otherwise keep its place for being faster.
void try_again_if_unproven(const TunedVariant& stored, const Workload& workload, TuningPlan& plan);

SourceTuning tune_in_workers(const Workload& workload, const TuningPlan& plan, Observer& observer);

/// Saves the winners. Gives a stored variant that stays in its place. Throws
/// SaveError.
std::optional<Parameters> save_winner(const SourceTuning& tuning, const Workload& workload,
                                      const std::filesystem::path& profile);

/// `SourceKernel::tune`.
TuningResult tune_for_service(const Workload& workload, const SourceTuningOptions& options,
                              IVariantStore& store);

}  // namespace launchfit::detail::inline tuning
