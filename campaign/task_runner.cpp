#include "campaign/task_runner.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <cstdlib>

#include "campaign/rehearsal.hpp"
#include "campaign/target_profile.hpp"
#include "support/interrupt.hpp"
#include "support/join.hpp"

namespace launchfit::detail::inline campaign {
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
  for (const TunedVariant* winner : profile.nearest(outline, most_warm_winners))
    assignment.history.push_back({{winner->parameters, winner->time_us.value_or(1)}});
}

TaskResult carry_out(const CampaignFolder& folder, const Plan& plan, Assignment& assignment,
                     std::vector<std::string>& warm_from) {
  const PlannedTask& task = assignment.task;
  const std::unique_ptr<ITuningTarget> target =
      target_of(plan.work, model::Device::bundled("H100"));
  if (target->digest(plan.target_digest) != plan.target_digest ||
      task.shape.size() != target->axes().size())
    throw InputError(plan.title +
                     " has changed since it was planned; run `launchfit campaign plan` again");
  const Outline outline = target->outline(task.shape);
  try {
    if (plan.work.search.value_or(outline.search) == SearchKind::Model)
      start_warm(folder, plan, outline, assignment, warm_from);
  } catch (const InputError& error) {
    assignment.observer.warn(fmt::format("{}. The search starts without it", error.what()));
  }
  if (!warm_from.empty())
    assignment.observer.inform(fmt::format("starting warm from {}", fmt::join(warm_from, ", ")));

  TaskResult result = plan.work.is_rehearsal() ? rehearse(plan.work, outline, assignment)
                                               : target->tune(assignment);
  if (result.winner) result.winner->rate = target->rate(result.winner->variant);
  return result;
}

}  // namespace

TaskState run_task(const CampaignFolder& folder, int batch, std::size_t index, int device,
                   Observer& observer) {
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
    return *earlier;

  catch_first_interrupt();
  TaskState state{.work_digest = plan.work_digest, .batch = batch};
  folder.write_state(name, state);
  observer.inform(fmt::format("task {} of {}", name, plan.title));
  const auto finish = [&](const TaskResult& result) {
    state.stage = result.winner ? Stage::Done : Stage::Failed;
    state.reason = result.was_interrupted ? "interrupted" : result.fault;
    state.was_interrupted = result.was_interrupted;
    state.configurations = result.configurations;
    state.resumed = result.resumed;
    state.winner = result.winner;
    folder.write_state(name, state);
  };
  Assignment assignment{
      *task, observer, folder.journal(name), {}, device, [&](const TaskResult& result) {
        observer.warn(result.fault);
        finish(result);
        std::_Exit(1);
      }};
  TaskResult result;
  try {
    result = carry_out(folder, plan, assignment, state.warm_from);
  } catch (const std::exception& error) {
    result = {.fault = error.what(), .was_interrupted = is_interrupted()};
  }
  finish(result);
  return state;
}

}  // namespace launchfit::detail::inline campaign
