#include "service/learning/saved_progress.hpp"

#include <spdlog/fmt/fmt.h>

#include <utility>

namespace launchfit::detail {
namespace {

SearchKey search_key_of(const Lesson& lesson) {
  const auto& [plan, cell] = lesson.subject;
  const DeviceDescription& device = plan->gpu->description;
  const KernelKey& kernel = plan->kernel->key;
  return {device.name,      device.sm_count, std::string{kernel.tool}, kernel.index,
          cell.usage_start, cell.usage_end,  cell.size_class};
}

std::string build_of(const Lesson& lesson) {
  const Plan& plan = *lesson.subject.plan;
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

void SavedProgress::recall(Lesson& lesson) {
  if (!is_loaded_ || std::exchange(lesson.has_recalled, true) || table_.empty()) return;
  const auto saved = table_.find(search_key_of(lesson));
  if (saved == table_.end()) return;
  if (saved->second.build == build_of(lesson)) {
    lesson.recall(saved->second);
  } else {
    lesson.progress_to_save.discards_earlier = true;
  }
}

std::vector<ProgressUpdate> SavedProgress::take_updates(std::span<Lesson* const> lessons) {
  std::vector<ProgressUpdate> updates;
  for (Lesson* lesson : lessons) {
    ProgressUpdate update = std::exchange(lesson->progress_to_save, {});
    if (!update.discards_earlier && update.added.runs.empty()) continue;
    update.key = search_key_of(*lesson);
    update.added.build = build_of(*lesson);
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

}  // namespace launchfit::detail
