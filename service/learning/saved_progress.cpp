#include "service/learning/saved_progress.hpp"

#include <spdlog/fmt/fmt.h>

#include <utility>

namespace launchfit::detail::inline service {
namespace {

SearchKey search_key_of(const LearningTask& task) {
  const auto& [plan, cell] = task.identity;
  const DeviceDescription& device = plan->gpu->description;
  const KernelKey& kernel = plan->kernel->key;
  return {device.name,      device.sm_count, std::string{kernel.tool}, kernel.index,
          cell.usage_start, cell.usage_end,  cell.size_class};
}

std::string build_of(const LearningTask& task) {
  const Plan& plan = *task.identity.plan;
  return fmt::format("{} {}", plan.symbol(), plan.fingerprint());
}

}  // namespace

bool SavedProgress::load() {
  if (is_loaded_) return false;
  try {
    if (options_.output_sizes) table_ = read_progress(progress_file_of(options_.output_file));
  } catch (const InputError& error) {
    warn_once(error);
  }
  is_loaded_ = true;
  return true;
}

void SavedProgress::recall(LearningTask& task) {
  if (!is_loaded_ || std::exchange(task.has_recalled, true) || table_.empty()) return;
  const auto saved = table_.find(search_key_of(task));
  if (saved == table_.end()) return;
  if (saved->second.build == build_of(task)) {
    task.recall(saved->second);
  } else {
    task.progress_to_save.discards_earlier = true;
  }
}

std::vector<ProgressUpdate> SavedProgress::take_updates(std::span<LearningTask* const> tasks) {
  std::vector<ProgressUpdate> updates;
  for (LearningTask* task : tasks) {
    ProgressUpdate update = std::exchange(task->progress_to_save, {});
    if (!update.discards_earlier && update.added.runs.empty()) continue;
    update.key = search_key_of(*task);
    update.added.build = build_of(*task);
    updates.push_back(std::move(update));
  }
  return updates;
}

void SavedProgress::save(std::vector<ProgressUpdate> updates) {
  if (updates.empty() || !options_.output_sizes) return;
  try {
    update_progress(options_.output_file, std::move(updates));
  } catch (const Error& error) {
    warn_once(error);
  }
}

void SavedProgress::warn_once(const Error& error) {
  if (has_warned_.exchange(true)) return;
  log_.warning(fmt::format(
      "{}. Unfinished learning will start again in each run until that file is repaired or deleted",
      error.what()));
}

}  // namespace launchfit::detail::inline service
