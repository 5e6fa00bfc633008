#include "tuning/evaluate/workers/builder.hpp"

#include "support/table.hpp"

namespace launchfit::detail::inline tuning {

Builder::Builder(const Workload& workload, const TuningPlan& plan, Observer& observer)
    : workload_(workload),
      observer_(observer),
      pool_(plan.worker, plan.jobs, plan.deadlines.compile_s) {
  for (const std::string& notice : workload.notices()) observer.warn(notice);
  if (!workload.source().is_cacheable()) {
    observer.warn(workload.problem().source.string() +
                  ": a macro names one of its headers, so its compiles are not cached");
  }
}

void Builder::build(const Parameters& parameters, const std::string& architecture,
                    std::function<void(Built)> done) {
  auto job = workload_.job_for(parameters, architecture);
  if (const auto* const fault = std::get_if<std::string>(&job)) {
    done({{parameters, TrialOutcome::Illegal, *fault}});
    return;
  }
  pool_.submit(std::get<CompileJob>(std::move(job)), [this, parameters, done = std::move(done)](
                                                         CompileResult result) {
    Built built{{.parameters = parameters,
                 .outcome = result.outcome,
                 .message = result.message,
                 .compile_s = result.seconds}};
    const Launch sizes = workload_.launch_of(parameters);
    built.record.block = extent_text(sizes.block_x, sizes.block_y, sizes.block_z);
    built.record.grid = extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z);
    built.record.was_compiling = result.outcome == TrialOutcome::TimedOut;
    if (result.made) {
      if (!result.made->cache_fault.empty()) observer_.warn(result.made->cache_fault);
      for (const std::string& notice : workload_.check_names(result.made->kernel))
        observer_.warn(notice);
      built.was_cached = result.made->was_cached;
      if (const auto fault = workload_.argument_fault(parameters, result.made->kernel)) {
        built.record.outcome = TrialOutcome::Illegal;
        built.record.message = *fault;
      } else {
        built.kernel = std::make_shared<const CompiledKernel>(std::move(result.made->kernel));
      }
    }
    done(std::move(built));
  });
}

}  // namespace launchfit::detail::inline tuning
