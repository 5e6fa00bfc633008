#include "tuning/evaluate/workers/source_tuning.hpp"

#include <cmath>

#include "profiles/src/profile_format.hpp"
#include "profiles/src/save.hpp"
#include "profiles/src/variants.hpp"
#include "service/variants/store.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tuning/engine/winner.hpp"
#include "tuning/evaluate/workers/measurements.hpp"
#include "tuning/evaluate/workers/worker_evaluator.hpp"
#include "tuning/src/log_observer.hpp"

namespace launchfit::detail::inline tuning {
namespace {

Profile profile_if_any(const std::filesystem::path& file) {
  if (std::error_code unknown;
      !std::filesystem::is_regular_file(file, unknown) || std::filesystem::is_empty(file, unknown))
    return {};
  return read_profile(file);
}

std::optional<TunedVariant> stored_in(const Profile& profile, const Entry& like,
                                      const TunedVariant& slot) {
  for (const Entry& entry : profile) {
    if (entry.tool != like.tool || !same_device(entry.device, like.device)) continue;
    for (const TunedVariant& variant : entry.variants) {
      if (slot_of(variant) == slot_of(slot)) return variant;
    }
  }
  return std::nullopt;
}

/// Whether the time of a stored winner says nothing any more, since a whole tuning has tried it
/// again or no longer allows it.
bool outdates(const SourceTuning& tuning, const Workload& workload, const TunedVariant& stored) {
  const ResultTable& results = tuning.engine->results();
  return results.verdict() && (results.find(stored.parameters) != nullptr ||
                               !workload.space().contains(stored.parameters));
}

TuningPlan plan_for(const Problem& problem, const SourceTuningOptions& options, int device) {
  for (const auto deadline : {options.deadline, options.compile_deadline}) {
    if (!std::isfinite(deadline.count()) || deadline.count() <= 0)
      throw ArgumentError("a deadline is not a time above 0; leave it at its default, or give one");
  }
  const SearchOptions own{.searcher = searcher_for(problem.search),
                          .stop = with_default_budget(problem.budget, problem.search)};
  return {.search = options.search.value_or(own),
          .search_learns = options.search || problem.search == SearchKind::Model,
          .devices = {device},
          .jobs = usable_cores(),
          .deadlines = {options.deadline.count(), options.compile_deadline.count()},
          .journal = options.journal,
          .worker = options.worker,
          .flushes_l2 = options.flush_l2};
}

std::vector<TunedVariant> winners_of(const Engine& engine, const Workload& workload,
                                     const TuningPlan& plan) {
  const std::vector<Instance>& instances = workload.instances();
  const std::optional<TrialRecord> best = engine.best();
  std::vector<TunedVariant> winners;
  for (std::size_t size = 0; size < instances.size(); ++size) {
    const std::optional<TunedVariant> winner =
        winning_variant(engine,
                        {.index = workload.problem().index,
                         .size = instances[size].size(),
                         .origin = Origin::Tuned,
                         .fingerprint = workload.fingerprint(),
                         .is_cold = plan.flushes_l2,
                         .objective = workload.objective_text()},
                        [&](const Parameters& won) {
                          return workload.geometry_of(*engine.results().find(won), size);
                        });
    if (!winner || !best) break;
    winners.push_back(*winner);
    winners.back().time_us =
        best->measurement(measurement_at(time_measurement, instances, size)).value;
    winners.back().options = workload.source().tuned_options(best->parameters);
    if (!winner->objective.empty()) winners.back().cost = best->cost();
    // The gain is known only over all sizes together.
    if (instances.size() > 1) winners.back().gain = 0;
  }
  return winners;
}

}  // namespace

void try_again_if_unproven(const TunedVariant& stored, const Workload& workload, TuningPlan& plan) {
  if (stored.origin == Origin::Tuned && stored.error && stored.checks.empty() &&
      stored.index == workload.problem().index && workload.source().is_in(stored.fingerprint) &&
      stored.fingerprint.ends_with("-" + workload.arguments_digest()))
    plan.search.ranking.push_back(stored.parameters);
}

SourceTuning tune_in_workers(const Workload& workload, const TuningPlan& plan, Observer& observer) {
  const double started = steady_seconds();
  if (plan.flushes_l2 && workload.objective().needs_energy())
    throw InputError(
        "energy cannot be measured cold, since flushing L2 would take most of it; choose one of "
        "the two");
  const std::string compiler = make_compiler(workload.problem().compiler)->title();
  WorkerEvaluator evaluator{workload, plan, observer};
  SourceTuning tuning{std::make_unique<Engine>(
      EngineOptions{
          .space = workload.space(),
          .first = workload.default_configuration(),
          .search = plan.search,
          .finals = finals_in_workers,
          .objective = workload.objective().is_time() ? time_measurement : cost_measurement,
          .trusts_default = workload.trusts_default(),
          .is_part = plan.is_part,
          .journal = plan.journal,
          .fingerprint = {workload.source().digest(), workload.space_digest(),
                          workload.arguments_digest() + (plan.flushes_l2 ? " cold" : ""),
                          gpu_text(evaluator.found_device()), compiler,
                          workload.source().exact_digest()},
          .deadlines = plan.deadlines,
          .expected_trials = plan.expected_trials,
          .seconds_spent = steady_seconds() - started},
      observer)};
  tuning.engine->run(evaluator);
  tuning.device = evaluator.profiled_device(*tuning.engine);
  tuning.winners = winners_of(*tuning.engine, workload, plan);
  return tuning;
}

std::optional<Parameters> save_winner(const SourceTuning& tuning, const Workload& workload,
                                      const std::filesystem::path& profile) {
  if (tuning.winners.empty()) return std::nullopt;
  Entry entry{.device = tuning.device, .tool = workload.problem().tool, .variants = tuning.winners};
  Profile before;
  try {
    before = profile_if_any(profile);
  } catch (const InputError&) {
    before.clear();  // Saving reports it, and puts the result beside the file.
  }
  for (TunedVariant& fresh : entry.variants) {
    const std::optional<TunedVariant> stored = stored_in(before, entry, fresh);
    fresh.supersedes = stored && outdates(tuning, workload, *stored);
  }
  save_or_set_aside({entry}, profile);
  const Profile after = profile_if_any(profile);
  for (const TunedVariant& fresh : entry.variants) {
    const std::optional<TunedVariant> kept = stored_in(after, entry, fresh);
    if (kept && kept->parameters != fresh.parameters) return kept->parameters;
  }
  return std::nullopt;
}

TuningResult tune_for_service(const Workload& workload, const SourceTuningOptions& options,
                              IVariantStore& store) {
  const Problem& problem = workload.problem();
  TuningPlan plan = plan_for(problem, options, store.target({}).ordinal);
  const VariantMatches earlier = store.matches(
      {problem.tool, problem.index, workload.instance().size(), /*reads_output=*/true});
  for (const VariantMatch& match : earlier.ranked)
    try_again_if_unproven(*match.variant, workload, plan);
  LogObserver log{store.options(), in_quotes(problem.tool), /*logs_trials=*/false};
  const std::lock_guard lock{store.tuning_mutex()};
  SourceTuning tuning = tune_in_workers(workload, plan, log);
  if (tuning.engine->is_disputed())
    throw TuningError(problem.file.string() + ": " + why_none_won(*tuning.engine));

  TuningResult result = public_result(*tuning.engine, [&](const Parameters& parameters) {
    try {
      return workload.launch_of(*tuning.engine->results().find(parameters));
    } catch (const InputError&) {
      return Launch{};
    }
  });
  result.checked = !tuning.winners.empty() && tuning.winners.front().error;
  log.on_end(result);
  if (tuning.winners.empty() || store.options().frozen) return result;
  TunedVariant& fresh = tuning.winners.front();
  const VariantMatches stored =
      store.matches({problem.tool, problem.index, fresh.size, /*reads_output=*/true});
  fresh.supersedes = std::ranges::all_of(stored.ranked, [&](const VariantMatch& match) {
    return slot_of(*match.variant) != slot_of(fresh) || outdates(tuning, workload, *match.variant);
  });
  store.keep(problem.tool, fresh);
  return result;
}

}  // namespace launchfit::detail::inline tuning
