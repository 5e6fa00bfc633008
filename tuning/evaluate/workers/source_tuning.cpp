#include "tuning/evaluate/workers/source_tuning.hpp"

#include "profiles/src/profile_format.hpp"
#include "profiles/src/save.hpp"
#include "profiles/src/variants.hpp"
#include "tuning/engine/winner.hpp"
#include "tuning/evaluate/workers/worker_evaluator.hpp"

namespace launchfit::detail {
namespace {

std::optional<TunedVariant> stored_in(const std::filesystem::path& file, const Entry& like) {
  if (std::error_code unknown;
      !std::filesystem::is_regular_file(file, unknown) || std::filesystem::is_empty(file, unknown))
    return std::nullopt;
  for (const Entry& entry : read_profile(file)) {
    if (entry.tool != like.tool || !same_device(entry.device, like.device)) continue;
    for (const TunedVariant& variant : entry.variants) {
      if (slot_of(variant) == slot_of(like.variants.front())) return variant;
    }
  }
  return std::nullopt;
}

}  // namespace

SourceTuning tune_in_workers(const Workload& workload, const TuningPlan& plan, Observer& observer) {
  const double started = steady_seconds();
  WorkerEvaluator evaluator{workload, plan, observer};
  SourceTuning tuning{std::make_unique<Engine>(
      EngineOptions{.space = workload.space(),
                    .first = workload.default_configuration(),
                    .search = plan.search,
                    .finals = finals_in_workers,
                    .trusts_default = workload.trusts_default(),
                    .journal = plan.journal,
                    .fingerprint = {workload.source().digest(), workload.space_digest(),
                                    workload.arguments_digest(), gpu_text(evaluator.found_device()),
                                    "NVRTC " + Nvrtc{}.version()},
                    .deadlines = plan.deadlines,
                    .expected_trials = plan.expected_trials,
                    .seconds_spent = steady_seconds() - started},
      observer)};
  tuning.engine->run(evaluator);
  tuning.device = evaluator.profiled_device(*tuning.engine);
  tuning.winner = winning_variant(
      *tuning.engine,
      {.index = workload.problem().index,
       .size = workload.instance().size(),
       .origin = Origin::Tuned,
       .fingerprint = workload.source().digest() + "-" + workload.arguments_digest()},
      [&](const Parameters& best) { return workload.instance().geometry(best); });
  return tuning;
}

bool outdates(const SourceTuning& tuning, const Workload& workload, const TunedVariant& stored) {
  const ResultTable& results = tuning.engine->results();
  return results.verdict() && (results.find(stored.parameters) != nullptr ||
                               !workload.space().contains(stored.parameters));
}

std::optional<Parameters> save_winner(const SourceTuning& tuning, const Workload& workload,
                                      const std::filesystem::path& profile) {
  if (!tuning.winner) return std::nullopt;
  Entry entry{
      .device = tuning.device, .tool = workload.problem().tool, .variants = {*tuning.winner}};
  TunedVariant& fresh = entry.variants.front();
  try {
    const std::optional<TunedVariant> stored = stored_in(profile, entry);
    fresh.supersedes = stored && outdates(tuning, workload, *stored);
  } catch (const InputError&) {
    fresh.supersedes = false;  // Saving reports it, and puts the result beside the file.
  }
  save_or_set_aside({entry}, profile);
  const std::optional<TunedVariant> kept = stored_in(profile, entry);
  return kept && kept->parameters != fresh.parameters ? std::optional{kept->parameters}
                                                      : std::nullopt;
}

}  // namespace launchfit::detail
