#include "campaign/in_process_task.hpp"

namespace launchfit::detail::inline campaign {

TaskResult run_in_process(const TuningProblem& problem, TuningOptions options,
                          const Deadlines& deadlines, const Assignment& assignment,
                          TuningContext context) {
  options.journal = assignment.journal;
  options.use_environment = false;
  context.deadlines = {
      deadlines, [&](const Engine& engine, const std::string& reason, bool was_compiling) {
        assignment.give_up(
            {.fault =
                 reason + (was_compiling ? "; raise compile_deadline, then plan and submit again"
                                         : "; submit again to go on without it"),
             .configurations = engine.results().trials().size(),
             .resumed = engine.resumed()});
      }};
  const InProcessTuning tuning = tune_in_process(Task{problem, options}, context,
                                                 {.index = problem.index,
                                                  .size = problem.size,
                                                  .origin = Origin::Tuned,
                                                  .fingerprint = stored_fingerprint_of(problem)});
  return result_of(*tuning.engine, context.target.device.key(), problem.name, tuning.winner);
}

}  // namespace launchfit::detail::inline campaign
