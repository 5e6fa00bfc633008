#include "tools/tune/builder.hpp"

#include "support/table.hpp"

namespace launchfit::tools {

Builder::Builder(const Workload& workload, const TuningPlan& plan, Progress& progress)
    : workload_(workload),
      deadline_s_(plan.compile_deadline_s),
      progress_(progress),
      pool_(plan.jobs, plan.compile_deadline_s) {
  if (!workload.source().is_cacheable()) {
    progress.warn(workload.problem().source.string() +
                  ": a macro names one of its headers, so its compiles are not cached");
  }
}

void Builder::build(const Parameters& parameters, const std::string& architecture,
                    std::function<void(Built)> done) {
  auto job = workload_.job_for(parameters, architecture);
  if (const auto* const fault = std::get_if<std::string>(&job)) {
    done({{parameters, Fate::Illegal, *fault}});
    return;
  }
  pool_.submit(
      std::get<detail::CompileJob>(std::move(job)),
      [this, parameters, done = std::move(done)](CompileResult result) {
        Built built{{.parameters = parameters,
                     .fate = result.fate,
                     .message = result.message,
                     .compile_s = result.seconds}};
        const Launch sizes = workload_.launch_of(parameters);
        built.record.block = detail::extent_text(sizes.block_x, sizes.block_y, sizes.block_z);
        built.record.grid = detail::extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z);
        if (result.fate == Fate::TimedOut) {
          built.record.deadline_s = deadline_s_;
          built.record.was_compiling = true;
        }
        if (result.made) {
          if (!result.made->cache_fault.empty()) progress_.warn(result.made->cache_fault);
          built.was_cached = result.made->was_cached;
          if (const auto fault = workload_.argument_fault(parameters, result.made->kernel)) {
            built.record.fate = Fate::Illegal;
            built.record.message = *fault;
          } else {
            built.kernel =
                std::make_shared<const detail::CompiledKernel>(std::move(result.made->kernel));
          }
        }
        done(std::move(built));
      });
}

}  // namespace launchfit::tools
