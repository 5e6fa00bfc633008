#include "tuning/engine/winner.hpp"

#include <spdlog/fmt/fmt.h>

#include "tuning/engine/race.hpp"

namespace launchfit::detail::inline tuning {
namespace {

std::string dispute_text(const Engine& engine) {
  const ResultTable& results = engine.results();
  const std::size_t wrong = results.contradictions();
  return fmt::format(
      "{}: {} of the {} that ran give other outputs than {}, so none can be trusted. List the "
      "values of a right configuration first, give the output a reference, or rule wrong ones out "
      "with a constraint. If they differ rightly, give the output a tolerance or \"compare: sum\", "
      "or turn checking off with --no-check",
      results.reference() == results.of_default()
          ? "most configurations contradict the default"
          : "the default configuration failed and the others disagree",
      wrong, wrong + results.count(TrialOutcome::Measured), results.reference()->parameters.text());
}

}  // namespace

std::optional<TunedVariant> winning_variant(const Engine& engine, TunedVariant slot,
                                            const GeometryOf& geometry_of) {
  const std::optional<TrialRecord> best = engine.best();
  if (!best) return std::nullopt;
  slot.parameters = best->parameters;
  if (geometry_of) slot.geometry.emplace(geometry_of(best->parameters)).kernel = {};
  slot.stamped = slot.origin == Origin::Tuned;
  slot.time_us = best->time_us();
  slot.gain = gain_of(best->default_us, best->time_us());
  slot.error = best->error;
  slot.resources = best->resources;
  slot.checks = engine.checks();
  if (engine.was_cut_short()) slot.cut_short = to_string(engine.stop_reason());
  return slot;
}

std::string why_none_won(const Engine& engine) {
  if (engine.is_disputed()) return dispute_text(engine);
  for (const OutcomeNames& names : trial_outcomes) {
    if (const TrialRecord* const example = engine.results().example(names.outcome))
      return fmt::format("no configuration is right: {} {}: {}", example->parameters.text(),
                         names.words, example->message);
  }
  return "no configuration was tried";
}

Trial public_trial(const TrialRecord& trial) {
  Trial shown{{trial.parameters}, TrialStatus::Failed};
  shown.error = trial.error;
  if (trial.has_failed()) {
    shown.message = trial.message;
    if (trial.outcome == TrialOutcome::Illegal) shown.status = TrialStatus::Illegal;
    if (trial.outcome == TrialOutcome::Wrong) shown.status = TrialStatus::Wrong;
    return shown;
  }
  const std::vector<double>& samples = trial.measurement(time_measurement).samples;
  shown.status = trial.is_dropped ? TrialStatus::Dropped : TrialStatus::Measured;
  shown.time_us = trial.time_us();
  shown.spread = samples.empty() ? 0 : spread_of(samples);
  shown.rounds = static_cast<int>(samples.size());
  return shown;
}

TuningResult public_result(const Engine& engine,
                           const std::function<Launch(const Parameters&)>& sizes_of) {
  TuningResult result{.stop_reason = engine.stop_reason(), .seconds = engine.elapsed_seconds()};
  const std::optional<TrialRecord> best = engine.best();
  const std::vector<TrialRecord>& finalists = engine.finalists();
  for (const TrialRecord& trial : engine.results().trials()) {
    const bool has_won = best && best->parameters == trial.parameters;
    const auto again = std::ranges::find(finalists, trial.parameters, &TrialRecord::parameters);
    const TrialRecord& latest = again == finalists.end() ? trial : *again;
    if (has_won) result.winner = result.trials.size();
    Launch& sizes =
        result.trials.emplace_back(public_trial(has_won ? *best : latest)).variant.launch;
    sizes = sizes_of(trial.parameters);
    sizes.origin = has_won ? Origin::Tuned : Origin::Trial;
  }
  return result;
}

}  // namespace launchfit::detail::inline tuning
