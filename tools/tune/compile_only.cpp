#include "tools/tune/compile_only.hpp"

#include "support/clock.hpp"
#include "tuning/search/search_run.hpp"

namespace launchfit::tools {

CompileReport compile_only(const Workload& workload, const TuningPlan& plan,
                           const std::string& architecture, Progress& progress) {
  Builder builder{workload, plan, progress};
  detail::SearchRun search{{workload.space(), plan.search.seed},
                           plan.search,
                           detail::steady_seconds,
                           detail::steady_seconds()};
  const auto& budget = plan.search.stop.time;
  progress.start({0, plan.expected_trials, budget ? std::optional{budget->count()} : std::nullopt});

  CompileReport report;
  const auto count = [&](const Built& built) {
    ++(built.kernel ? report.compiled : report.refused);
    if (built.kernel && built.was_cached) ++report.cached;
    progress.report_failure(built.record);
  };
  search.reserve(workload.default_configuration());
  builder.build(workload.default_configuration(), architecture, count);
  while (!plan.search.stop.interrupted()) {
    const std::vector<Parameters> next =
        builder.pool().has_idle_core() ? search.next(1) : std::vector<Parameters>{};
    if (!next.empty()) {
      builder.build(next.front(), architecture, count);
      continue;
    }
    if (builder.pool().unfinished() == 0) break;
    wait_for_news(builder.pool().processes());
    builder.pool().collect();
    progress.show(report.compiled + report.refused, std::nullopt);
  }
  progress.erase();
  report.was_interrupted = plan.search.stop.interrupted();
  return report;
}

}  // namespace launchfit::tools
