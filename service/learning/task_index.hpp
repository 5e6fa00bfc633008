#pragma once

#include <atomic>
#include <vector>

#include "service/learning/learning_task.hpp"
#include "service/src/planner.hpp"

namespace launchfit::detail::inline service {

/// A run's tasks, and what they can tell one another. Thread-safe. Finding one takes no lock.
class TaskIndex {
 public:
  TaskIndex(const Log& log, const Planner& planner) : log_(log), planner_(planner) {}

  /// Null if there is none.
  [[nodiscard]] LearningTask* find(const LearningTask::Key& key) const {
    const Entry* const known = entries_.find(key);
    return known == nullptr ? nullptr : &known->task;
  }

  /// The task for what is `planned`, which has just given `first`. Null if there are too many.
  LearningTask* add(const ResolvedLaunch& planned, const LaunchConfiguration& first);

  /// What has been learned for the nearest classes of size below and above, in this run or an
  /// earlier one. Each comes as it is, and with a grid that has followed the size.
  [[nodiscard]] std::vector<LaunchConfiguration> neighbours_winners(
      const LearningTask::Key& key) const;

  [[nodiscard]] std::vector<LearningTask*> all() const;

 private:
  struct Entry {
    Entry(const LearningTask::Key& key, const LaunchConfiguration& before, const Band* inherited,
          const LaunchConfiguration* borrowed)
        : task(key, before) {
      if (inherited != nullptr) task.inherit(*inherited);
      if (borrowed != nullptr) task.borrow(*borrowed);
    }
    [[nodiscard]] LearningTask::Key key() const { return task.identity; }
    mutable LearningTask task;
  };

  /// Both give null where nothing has been learned.
  [[nodiscard]] const LaunchConfiguration* winner_of(const LearningTask::Key& key) const;
  [[nodiscard]] const LaunchConfiguration* idler_winner(const LearningTask::Key& key) const;

  const Log& log_;
  const Planner& planner_;
  ConcurrentIndex<Entry> entries_;
  std::atomic<int> count_{0};
};

}  // namespace launchfit::detail::inline service
