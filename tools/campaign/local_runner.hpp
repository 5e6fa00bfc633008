#pragma once

#include "tools/campaign/folder.hpp"

namespace launchfit::tools {

/// Of the visible GPUs, by ordinal. Throws DeviceError if there is none.
std::vector<std::string> gpu_names();

/// Runs each task of a recorded batch in a process of its own, until all have ended or
/// `detail::is_interrupted()`. Returns how many are done.
std::size_t run_locally(const CampaignFolder& folder, const Batch& batch,
                        const std::vector<std::string>& gpus);

/// In such a process: ties it to the runner, and to its share of the cores, so that one worker's
/// compiles do not slow another's launches.
void become_local_worker(int worker, int workers);

}  // namespace launchfit::tools
