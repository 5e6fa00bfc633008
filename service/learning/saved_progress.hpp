#pragma once

#include <atomic>
#include <span>

#include <launchfit/options.hpp>
#include "service/learning/learning_task.hpp"
#include "service/src/log.hpp"

namespace launchfit::detail::inline service {

/// Carries unfinished searches from one process to the next, in a file beside `OutputFile`. A fault
/// in that file is a warning, since learning can do without it.
class SavedProgress {
 public:
  SavedProgress(const Options& options, const Log& log) : options_(options), log_(log) {}

  /// Reads the file, and gives true, the first time. For one thread, with no lock held.
  bool load();

  /// Gives the task its samples, unless it has them or the file has not been read. Needs the
  /// learner's lock held, as does the next.
  void recall(LearningTask& task);

  /// What the file is to be told of the tasks since the last call.
  static std::vector<ProgressUpdate> take_updates(std::span<LearningTask* const> tasks);

  /// Thread-safe.
  void save(std::vector<ProgressUpdate> updates);

 private:
  void warn_once(const Error& error);

  const Options& options_;
  const Log& log_;
  ProgressTable table_;  ///< Filled before `is_loaded_` is set.
  std::atomic<bool> is_loaded_{false};
  std::atomic<bool> has_warned_{false};
};

}  // namespace launchfit::detail::inline service
