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
  std::string slurm_fault{};  ///< If Slurm was asked and did not answer.

  [[nodiscard]] std::size_t count(Stage stage) const;

  /// As `6 done, 1 running, 1 failed`.
  [[nodiscard]] std::string summary() const;
};

enum class AskSlurm { No, Yes };

/// A task is `Unknown` if it may be queued or running, and Slurm was not asked, did not answer, or
/// does not show its job.
CampaignStatus read_status(const CampaignFolder& folder, const Plan& plan, AskSlurm ask);

}  // namespace launchfit::detail::inline campaign
