#include "campaign/tuning_target.hpp"

#include "support/interrupt.hpp"
#include "tuning/engine/winner.hpp"
#include "tuning/evaluate/workers/tuning_plan.hpp"

namespace launchfit::detail::inline campaign {

SearchOptions search_for(const Work& work, const Outline& outline, const Assignment& assignment) {
  const SearchKind kind = work.search.value_or(outline.search);
  StopRules rules = work.budget;
  // A target's budget goes with its own searcher.
  if (!has_budget(rules) && kind == outline.search) rules = outline.budget;
  rules = with_default_budget(rules, kind);
  if (const auto count = assignment.task.most_tried(); count && rules.fraction) {
    rules.trials =
        std::min(rules.trials.value_or(SIZE_MAX), trials_in_fraction(*rules.fraction, *count));
    rules.fraction.reset();
  }
  rules.interrupted = is_interrupted;
  return {searcher_for(kind), static_cast<std::uint64_t>(work.seed), assignment.history, rules};
}

TaskResult result_of(const Engine& engine, const DeviceKey& device, const std::string& tool,
                     const std::optional<TunedVariant>& winner) {
  TaskResult result{.was_interrupted = engine.was_interrupted(),
                    .configurations = engine.results().trials().size(),
                    .resumed = engine.resumed()};
  if (engine.stop_reason() == StopReason::DeviceLost) {
    result.fault = "a configuration left the GPU unusable; submit again to go on without it";
  } else if (!winner) {
    result.fault = why_none_won(engine);
  } else if (!result.was_interrupted) {
    result.winner = {device, tool, *winner};
  }
  return result;
}

}  // namespace launchfit::detail::inline campaign
