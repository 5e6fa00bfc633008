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
};

/// By batch and index.
using SlurmJobs = std::map<std::pair<int, std::size_t>, SlurmJob>;

/// One call of `squeue`.
SlurmJobs ask_for_jobs(const Plan& plan, const std::vector<int>& batches);

/// The most elements that the cluster allows in one array.
std::size_t ask_for_array_size();

std::string job_script(const Site& site, const CampaignFolder& folder, int batch);

Words sbatch_words(const Site& site, const CampaignFolder& folder, const Plan& plan,
                   const Batch& batch);

/// Returns the array's id.
std::string run_sbatch(const Words& words);

}  // namespace launchfit::detail::inline campaign
