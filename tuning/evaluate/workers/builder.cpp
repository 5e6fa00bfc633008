#include "tuning/evaluate/workers/builder.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/table.hpp"
#include "tuning/engine/race.hpp"

namespace launchfit::detail::inline tuning {

Builder::Builder(const Workload& workload, const TuningPlan& plan, Observer& observer)
    : workload_(workload),
      observer_(observer),
      pool_(plan.worker, plan.jobs, plan.deadlines.compile_s) {
  for (const std::string& notice : workload.notices()) observer.warn(notice);
  if (!workload.source().is_cacheable()) {
    observer.warn(workload.problem().program.source.string() +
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
  building_[parameters.text()] = pool_.submit(
      std::get<CompileJob>(std::move(job)),
      [this, parameters, done = std::move(done)](CompileResult result) {
        Built built{{.parameters = parameters,
                     .outcome = result.outcome,
                     .message = result.message,
                     .compile_s = result.seconds}};
        building_.erase(parameters.text());
        if (result.made && !result.made->was_cached) compile_seconds_.push_back(result.seconds);
        if (result.made) built.record.cluster = result.made->kernel.entries.front().cluster;
        const Launch sizes = workload_.launch_of(built.record);
        built.record.block = extent_text(sizes.block_x, sizes.block_y, sizes.block_z);
        built.record.grid = extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z);
        built.record.was_compiling = result.outcome == TrialOutcome::TimedOut;
        if (result.made) {
          if (!result.made->cache_fault.empty()) observer_.warn(result.made->cache_fault);
          for (const std::string& notice : workload_.check_names(result.made->kernel))
            observer_.warn(notice);
          built.was_cached = result.made->was_cached;
          if (const auto fault = workload_.argument_fault(workload_.problem().program, parameters,
                                                          result.made->kernel)) {
            built.record.outcome = TrialOutcome::Illegal;
            built.record.message = *fault;
          } else {
            built.kernel = std::make_shared<const CompiledKernel>(std::move(result.made->kernel));
          }
        }
        done(std::move(built));
      });
}

void Builder::build_reference(const std::string& architecture,
                              std::function<void(CompiledKernel)> done) {
  std::optional<CompileJob> job = workload_.reference_job(architecture);
  if (!job) {
    done({});
    return;
  }
  pool_.submit(*std::move(job), [this, done = std::move(done)](CompileResult result) {
    const Problem& problem = workload_.problem();
    if (!result.made) {
      throw InputError(fmt::format("{}: the reference kernel does not compile: {}",
                                   problem.file.string(), result.message));
    }
    std::ignore = workload_.argument_fault(problem.reference.value_or(Program{}),
                                           workload_.default_configuration(), result.made->kernel);
    done(std::move(result.made->kernel));
  });
}

bool Builder::is_slow(const Parameters& parameters) const {
  constexpr double least_seconds = 1;
  constexpr double times_the_median = 2.5;
  constexpr std::size_t fewest_known = 8;
  const auto job = building_.find(parameters.text());
  return job != building_.end() && compile_seconds_.size() >= fewest_known &&
         pool_.seconds_in(job->second) >
             std::max(least_seconds,
                      times_the_median * reduce(compile_seconds_, Statistic::Median));
}

void Builder::abandon(const Parameters& parameters) {
  if (const auto job = building_.extract(parameters.text())) pool_.abandon(job.mapped());
}

}  // namespace launchfit::detail::inline tuning
