#include "tuning/src/in_process_tuning.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "tuning/engine/winner.hpp"
#include "tuning/formats/digest.hpp"

namespace launchfit::detail::inline tuning {
namespace {

TuningResult pinned_result(const Task& task, const Target& target, const Parameters& only) {
  Candidate candidate = sized_candidate(task, target, only);
  if (candidate.trial.has_failed()) {
    throw ArgumentError(fmt::format("{}: the pins leave only {}, and {}; change them", task.title(),
                                    only.text(), candidate.trial.message));
  }
  candidate.variant.launch.origin = Origin::Pinned;
  return {.trials = {{candidate.variant, TrialStatus::Pinned}},
          .winner = 0,
          .stop_reason = StopReason::Pinned};
}

/// Part of the journal's format.
RunFingerprint run_fingerprint(const Task& task, const Target& target) {
  const TuningProblem& problem = task.problem;
  const TimingOptions& timing = task.timing;
  return {digest_of(fmt::format("{}\n{}\n{}", problem.name, problem.index, problem.version)),
          stored_fingerprint_of(problem) + task.space.model().pins,
          fmt::format("{} {} {} {} {}", size_text(problem.size), static_cast<int>(timing.statistic),
                      timing.flush_l2, timing.streams, timing.iterations),
          gpu_text(target.device.key())};
}

}  // namespace

InProcessTuning tune_in_process(const Task& task, const TuningContext& context,
                                const TunedVariant& slot) {
  const double preparing_since = steady_seconds();
  const Parameters first = task.first_choices(1).front();
  if (task.is_fully_pinned()) return {pinned_result(task, context.target, first)};
  if (context.backends.is_capturing(task.problem.stream)) {
    throw ArgumentError(task.title() +
                        " cannot be tuned while its stream is capturing a graph; tune before that");
  }
  const std::unique_ptr<IMeasurementBackend> backend =
      context.backends.open(context.target, task.problem, task.timing);
  InProcessEvaluator evaluator{task, context.target, *backend, context.deadlines};
  EngineOptions options{
      .space = task.space,
      .first = first,
      .search = task.options.search,
      .finals = finals_in_process,
      .statistic = task.timing.statistic,
      .journal = task.options.journal,
      .fingerprint = context.fingerprint.value_or(run_fingerprint(task, context.target)),
      .deadlines = context.deadlines.value_or(FatalDeadlines{}).seconds,
      .clock = context.backends.clock(),
      .seconds_spent = steady_seconds() - preparing_since};
  std::ranges::copy(context.hints, std::back_inserter(options.search.history));
  InProcessTuning tuning{.engine = std::make_unique<Engine>(std::move(options), context.observer)};
  evaluator.run(*tuning.engine);

  tuning.result =
      public_result(*tuning.engine, std::bind_front(&InProcessEvaluator::sizes_of, &evaluator));
  tuning.result.checked = !task.problem.checks.empty();
  tuning.winner = winning_variant(*tuning.engine, slot, task.problem.geometry);
  if (tuning.winner) tuning.winner->is_cold = task.timing.flush_l2;
  return tuning;
}

}  // namespace launchfit::detail::inline tuning
