#pragma once

#include "campaign/folder.hpp"
#include "tuning/engine/observer.hpp"

namespace launchfit::detail::inline campaign {

/// Runs the task at that index of a batch, and leaves its state in the folder whatever happens.
/// Returns that state. If a family's kernel runs past its deadline, the process ends instead.
TaskState run_task(const CampaignFolder& folder, int batch, std::size_t index, int device,
                   Observer& observer);

}  // namespace launchfit::detail::inline campaign
