#pragma once

#include <map>

#include "campaign/campaign_file.hpp"
#include "support/process.hpp"

// All that a campaign says to Slurm. None of it needs accounting. Failures throw Error.

namespace launchfit::detail::inline campaign {

/// One element of a job array, for as long as Slurm remembers it.
struct SlurmJob {
  std::string id{};  ///< As `812_3`.
  std::string state{};
  std::string reason{};

  [[nodiscard]] bool has_ended() const;

  /// It is pending, held or suspended.
  [[nodiscard]] bool is_waiting() const;
};

struct SlurmJobs {
  std::map<std::pair<int, std::size_t>, SlurmJob> jobs{};  ///< By batch and index.
  /// The batches of which `squeue` showed anything. It may hide others, or have forgotten them.
  std::set<int> seen{};
};

/// One call of `squeue` for each cluster that those batches went to.
SlurmJobs ask_for_jobs(const Plan& plan, const std::set<const Batch*>& batches);

/// A job script writes this to its log if it ends before it has started its task.
inline constexpr const char* setup_failed_mark = "launchfit: the job ended before its task started";

/// The most elements that the cluster allows in one array.
std::size_t ask_for_array_size();

std::string job_script(const Site& site, const CampaignFolder& folder, int batch);

Words sbatch_words(const Site& site, const CampaignFolder& folder, const Plan& plan,
                   const Batch& batch);

/// Sets the batch's job and cluster.
void run_sbatch(const Words& words, Batch& batch);

}  // namespace launchfit::detail::inline campaign
