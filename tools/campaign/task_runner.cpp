#include "tools/campaign/task_runner.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/interrupt.hpp"
#include "tools/campaign/rehearsal.hpp"
#include "tools/campaign/target_profile.hpp"
#include "tools/campaign/task_journal.hpp"
#include "tools/command/output.hpp"
#include "tools/tune/tuning_plan.hpp"

namespace launchfit::tools {
namespace {

constexpr std::size_t most_warm_runs = 4;
constexpr std::size_t most_warm_winners = 2;

/// Thousands of tasks start on one file system, so each looks at only so many others.
constexpr std::size_t most_neighbours_probed = 256;

double shape_distance(const Shape& a, const Shape& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    sum += std::abs(std::log2((static_cast<double>(a[i]) + 1) / (static_cast<double>(b[i]) + 1)));
  return sum;
}

/// The results of the nearest tasks that are done, and then the profile's nearest winners.
void start_warm(const CampaignFolder& folder, const Plan& plan, const Outline& outline,
                Assignment& assignment, std::vector<std::string>& sources) {
  const PlannedTask& own = assignment.task;
  std::multimap<double, const PlannedTask*> neighbours;
  for (const PlannedTask& task : plan.tasks) {
    if (task.size != own.size && task.part.index == own.part.index)
      neighbours.emplace(shape_distance(task.shape, own.shape), &task);
  }
  std::size_t probed = 0;
  for (const auto& [distance, task] : neighbours) {
    if (sources.size() == most_warm_runs || probed++ == most_neighbours_probed) break;
    const std::optional<TaskState> state = folder.read_state(task->name());
    if (!state || state->stage != Stage::Done) continue;
    const std::vector<JournalRun> runs = read_journal(folder.journal(task->name()));
    if (runs.empty()) continue;
    std::ranges::transform(runs.back().results,
                           std::back_inserter(assignment.history.emplace_back()), observation_of);
    sources.push_back(task->name());
  }
  const TargetProfile profile{plan.profile};
  for (const detail::TunedVariant* winner : profile.nearest(outline, most_warm_winners))
    assignment.history.push_back({{winner->parameters, winner->time_us.value_or(1)}});
}

void carry_out(const CampaignFolder& folder, const Plan& plan, const PlannedTask& task, int device,
               TaskState& state) {
  const std::unique_ptr<ISubject> subject = subject_of(plan.work, model::Device::bundled("H100"));
  if (subject->digest() != plan.subject_digest || task.shape.size() != subject->axes().size())
    throw InputError(plan.title +
                     " has changed since it was planned; run `launchfit campaign plan` again");
  const Outline outline = subject->outline(task.shape);
  Assignment assignment{.task = task, .journal = folder.journal(task.name()), .device = device};
  try {
    if (plan.work.search.value_or(outline.search) == detail::SearchKind::Model)
      start_warm(folder, plan, outline, assignment, state.warm_from);
  } catch (const InputError& error) {
    print_message("warning", fmt::format("{}. The search starts without it", error.what()));
  }
  if (!state.warm_from.empty())
    print_message("note", fmt::format("starting warm from {}", fmt::join(state.warm_from, ", ")));

  Tuned tuned = plan.work.is_rehearsal() ? rehearse(plan.work, outline, assignment)
                                         : subject->tune(assignment);
  state.configurations = tuned.configurations;
  state.resumed = tuned.resumed;
  state.was_interrupted = tuned.was_interrupted;
  state.reason = tuned.fault;
  if (tuned.was_interrupted || !tuned.winner) return;
  tuned.winner->rate = subject->rate(tuned.winner->variant);
  state.winner = std::move(tuned.winner);
}

}  // namespace

SearchOptions search_for(const Work& work, const Outline& outline, const Assignment& assignment) {
  const detail::SearchKind kind = work.search.value_or(outline.search);
  StopRules rules = work.budget;
  // A subject's budget goes with its own searcher.
  if (!has_budget(rules) && kind == outline.search) rules = outline.budget;
  rules = with_default_budget(rules, kind);
  if (const auto count = assignment.task.most_tried(); count && rules.fraction) {
    rules.trials = std::min(rules.trials.value_or(SIZE_MAX),
                            detail::trials_in_fraction(*rules.fraction, *count));
    rules.fraction.reset();
  }
  rules.interrupted = detail::is_interrupted;
  return {searcher_for(kind), static_cast<std::uint64_t>(work.seed), assignment.history, rules};
}

bool run_task(const CampaignFolder& folder, int batch, std::size_t index, int device) {
  const Plan plan = folder.read_plan();
  const std::vector<std::string> names = folder.read_batch(batch).tasks;
  const auto task =
      std::ranges::find(plan.tasks, index < names.size() ? names[index] : "", &PlannedTask::name);
  if (task == plan.tasks.end()) throw InputError("this task is no longer in the plan");
  const std::string name = task->name();
  if (Claim::is_held(folder.journal(name))) throw Error(name + " is already running elsewhere");
  // Slurm starts a job again if its node fails at the very end.
  if (const auto earlier = folder.read_state(name);
      earlier && earlier->winner && earlier->work_digest == plan.work_digest)
    return true;

  detail::catch_first_interrupt();
  TaskState state{.work_digest = plan.work_digest, .batch = batch};
  folder.write_state(name, state);
  print_message("note", fmt::format("task {} of {}", name, plan.title));
  try {
    carry_out(folder, plan, *task, device, state);
  } catch (const std::exception& error) {
    state.reason = error.what();
    state.was_interrupted = detail::is_interrupted();
  }
  if (state.was_interrupted) state.reason = "interrupted";
  state.stage = state.winner ? Stage::Done : Stage::Failed;
  folder.write_state(name, state);
  if (!state.winner) print_message("error", state.reason);
  return state.winner.has_value();
}

}  // namespace launchfit::tools
