#include "service/learning/summary.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "support/table.hpp"

namespace launchfit::detail::inline service {
namespace {

std::string sizes_text(const LaunchConfiguration& sizes) {
  return fmt::format("<<<{}, {}>>>", extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z),
                     extent_text(sizes.block_x, sizes.block_y, sizes.block_z));
}

const char* reason_text(SetAsideReason reason) {
  switch (reason) {
    case SetAsideReason::Unfinished: break;
    case SetAsideReason::OutOfBudget: return "unfinished: LearnBudget";
    case SetAsideReason::TooLittleTime: return "left alone: takes too little time";
    case SetAsideReason::NeverLaunched: return "left alone: not launched by the host";
    case SetAsideReason::OtherSizes: return "left alone: launched with other sizes";
  }
  return "unfinished";
}

Row row_of(const Outcome& outcome) {
  const auto& [plan, cell] = outcome.identity;
  const std::optional<LearningTask::Result>& result = outcome.result;
  const KernelKey& key = plan->kernel->key;
  // A symbol can be very long, so it stands once, in the last column.
  return {fmt::format("{}[{}]", key.tool == plan->symbol() ? "" : key.tool, key.index),
          fmt::format("{:.1f}%", 100 * outcome.share),
          std::to_string(plan->gpu->ordinal),
          fmt::format("{}-{}", cell.usage_start, cell.usage_end),
          describe_size_class(cell.size_class),
          sizes_text(outcome.before),
          result ? sizes_text(result->launched) + (result->is_provisional ? " so far" : "")
                 : reason_text(outcome.stop_reason),
          result ? fmt::format("{:.2f}x", result->time_before_us / result->time_us) : "-",
          std::to_string(outcome.launches),
          plan->symbol()};
}

/// Never 0, so that a kernel's share is split even among tasks that were not timed.
double time_taken_us(const LearningTask& task) {
  return std::max(1e-3, task.mean_us * static_cast<double>(task.look_ups()));
}

}  // namespace

Conclusion conclusion_of(std::span<LearningTask* const> tasks, const TraceTotals& totals,
                         const TimeAccount& account) {
  Conclusion conclusion{.account = account};
  std::unordered_map<KernelId, double> kernel_us;
  // A job passes through lower bands of usage as its threads start, and those get no rows.
  std::map<std::pair<const Plan*, SizeClass>, std::int64_t> most_look_ups;
  const auto problem_of = [](const LearningTask& task) {
    return std::pair{task.identity.plan, task.identity.cell.size_class};
  };
  for (const LearningTask* task : tasks) {
    kernel_us[task->kernel()] += time_taken_us(*task);
    std::int64_t& most = most_look_ups[problem_of(*task)];
    most = std::max(most, task->look_ups());
  }
  for (const LearningTask* task : tasks) {
    conclusion.possible_savings_us += task->possible_savings_us();
    if (task->inherited != nullptr && !task->has_been_withdrawn) continue;
    const bool has_nothing = !task->result && !task->has_been_withdrawn;
    if (has_nothing && 20 * task->look_ups() < most_look_ups[problem_of(*task)]) continue;
    Outcome& outcome = conclusion.outcomes.emplace_back(outcome_of(*task));
    outcome.share = totals.share(task->kernel()) * time_taken_us(*task) / kernel_us[task->kernel()];
  }
  std::ranges::stable_sort(conclusion.outcomes, std::greater{}, &Outcome::share);
  return conclusion;
}

std::string summary_of(const Conclusion& conclusion) {
  std::vector<Row> rows{{"kernel", "share", "GPU", "usage", "problem", "before", "after", "gain",
                         "launches", "symbol"}};
  std::ranges::transform(conclusion.outcomes, std::back_inserter(rows), row_of);
  const TimeAccount& account = conclusion.account;
  return fmt::format(
      "{}\nIn {:.1f} s, learning cost about {:.0f} ms and saved about {:.0f} ms of GPU time. "
      "Served "
      "from the start, its sizes would save about {:.0f} ms.",
      format_table(rows), account.job_us / 1e6, account.lost_us / 1e3, account.saved_us / 1e3,
      conclusion.possible_savings_us / 1e3);
}

}  // namespace launchfit::detail::inline service
