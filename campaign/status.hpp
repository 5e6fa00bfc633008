#pragma once

#include "campaign/folder.hpp"

namespace launchfit::detail::inline campaign {

/// The stage of one task, from its state file and from Slurm.
struct TaskStatus {
  const PlannedTask* task = nullptr;
  Stage stage = Stage::Planned;
  std::string reason{};  ///< Why it failed, or waits.
  std::string job{};     ///< Slurm's id for its last run.
  std::filesystem::path log{};
  std::optional<TaskState> state{};  ///< Only if it is of the present plan's work.

  [[nodiscard]] const Winner* winner() const {
    return state && state->winner ? &*state->winner : nullptr;
  }
};

struct CampaignStatus {
  std::vector<TaskStatus> tasks{};  ///< In the plan's order.
  int last_batch = 0;
  std::string slurm_fault{};  ///< Why some are `Unknown`, if Slurm was asked.

  [[nodiscard]] std::size_t count(Stage stage) const;

  /// As `6 done, 1 running, 1 failed`.
  [[nodiscard]] std::string summary() const;
};

enum class AskSlurm { No, Yes };

/// Asks Slurm once at most. Without its answer, a task that may be queued or running is `Unknown`.
CampaignStatus read_status(const CampaignFolder& folder, const Plan& plan, AskSlurm ask);

}  // namespace launchfit::detail::inline campaign
