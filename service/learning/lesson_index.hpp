#pragma once

#include <atomic>
#include <vector>

#include "service/learning/lesson.hpp"
#include "service/src/planner.hpp"

namespace launchfit::detail {

/// A run's lessons, and what they can tell one another. Thread-safe. Finding one takes no lock.
class LessonIndex {
 public:
  LessonIndex(const Log& log, const Planner& planner) : log_(log), planner_(planner) {}

  /// Null if there is none.
  [[nodiscard]] Lesson* find(const Lesson::Key& key) const {
    const Entry* const known = entries_.find(key);
    return known == nullptr ? nullptr : &known->lesson;
  }

  /// The lesson for what is `planned`, which has just given `first`. Null if there are too many.
  Lesson* add(const Answer& planned, const LaunchConfiguration& first);

  /// What has been learned for the nearest classes of size below and above, in this run or an
  /// earlier one. Each comes as it is, and with a grid that has followed the size.
  [[nodiscard]] std::vector<LaunchConfiguration> neighbours_winners(const Lesson::Key& key) const;

  [[nodiscard]] std::vector<Lesson*> all() const;

 private:
  struct Entry {
    Entry(const Lesson::Key& key, const LaunchConfiguration& before, const Band* inherited,
          const LaunchConfiguration* borrowed)
        : lesson(key, before) {
      if (inherited != nullptr) lesson.inherit(*inherited);
      if (borrowed != nullptr) lesson.borrow(*borrowed);
    }
    [[nodiscard]] Lesson::Key key() const { return lesson.subject; }
    mutable Lesson lesson;
  };

  /// Both give null where nothing has been learned.
  [[nodiscard]] const LaunchConfiguration* winner_of(const Lesson::Key& key) const;
  [[nodiscard]] const LaunchConfiguration* idler_winner(const Lesson::Key& key) const;

  const Log& log_;
  const Planner& planner_;
  ConcurrentIndex<Entry> entries_;
  std::atomic<int> count_{0};
};

}  // namespace launchfit::detail
