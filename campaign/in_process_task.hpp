#pragma once

#include "campaign/tuning_target.hpp"
#include "tuning/src/in_process_tuning.hpp"

namespace launchfit::detail::inline campaign {

/// Tunes in this process, from where the assignment's journal left off.
TaskResult run_in_process(const TuningProblem& problem, TuningOptions options,
                          const Deadlines& deadlines, const Assignment& assignment,
                          TuningContext context);

}  // namespace launchfit::detail::inline campaign
