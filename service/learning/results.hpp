#pragma once

#include <optional>
#include <span>

#include "service/learning/learning_task.hpp"

namespace launchfit::detail::inline service {

/// How far a task has got, as a plain value.
struct Outcome {
  LearningTask::Key identity{};
  LaunchConfiguration before{};
  std::int64_t launches = 0;
  std::optional<LearningTask::Result> result{};
  bool supersedes = false;      ///< What was learned for it before has been found wrong.
  std::uint32_t withdrawn = 0;  ///< As in a `Band`.
  SetAsideReason stop_reason = SetAsideReason::Unfinished;
  double share = 0;  ///< Of the GPU time that was traced. Only a `Conclusion` has it.
};

/// Needs the learner's lock held.
Outcome outcome_of(const LearningTask& task);

/// A `learned` band for each outcome that has a result. One that supersedes and has none yet gets
/// an `occupancy` band.
Profile learned_profile(std::span<const Outcome> outcomes);

}  // namespace launchfit::detail::inline service
