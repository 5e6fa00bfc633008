#pragma once

#include "campaign/folder.hpp"

namespace launchfit::detail::inline campaign {

/// Of the visible GPUs, by ordinal. Throws DeviceError if there is none.
std::vector<std::string> gpu_names();

/// Takes a line about each task as it ends.
using ReportLine = std::function<void(const std::string&)>;

/// Runs each task of a recorded batch in a process of its own, until all have ended or
/// `is_interrupted()`. Returns how many are done.
std::size_t run_locally(const CampaignFolder& folder, const Batch& batch,
                        const std::vector<std::string>& gpus, const ReportLine& report);

/// In such a process: ties it to the runner, and to its share of the cores, so that one worker's
/// compiles do not slow another's launches.
void become_local_worker(int worker, int workers);

}  // namespace launchfit::detail::inline campaign
