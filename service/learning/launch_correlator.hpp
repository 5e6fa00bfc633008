#pragma once

#include <cstdint>
#include <optional>
#include <thread>
#include <unordered_map>
#include <vector>

#include "service/learning/learning_task.hpp"

namespace launchfit::detail::inline service {

/// A candidate that a thread was handed.
struct IssuedSize {
  std::thread::id thread{};
  LearningTask* task = nullptr;
  std::size_t candidate = 0;
  LaunchConfiguration sizes{};
  float log_items = 0;
  int launches = 0;
};

/// What is known of a launch when it is made.
struct PendingLaunch {
  std::uint32_t id = 0;
  std::uint32_t epoch = 0;
  LearningTask* task = nullptr;  ///< Null if no look-up gave these sizes.
  std::uint32_t serial = 0;      ///< The serial of the task's search or check.
  float log_items = 0;
  std::uint16_t candidate = 0;
  bool is_first = false;  ///< Only the first launch after a look-up gives a sample, since repeats
                          ///< do the same work.
  std::uint8_t generation =
      0;  ///< Set by the correlator. 0 once the pending launch has been taken.
};

/// Ties look-ups to the launches that use their sizes, and launches to their records. Its memory is
/// bounded, and it forgets the oldest.
class LaunchCorrelator {
 public:
  /// The thread's issued size for the task, if it has one that it has not launched.
  IssuedSize* unused(KernelId kernel, const LearningTask& task, std::thread::id thread);

  /// Whether the thread has an issued size for the task, launched or not.
  bool knows(KernelId kernel, const LearningTask& task, std::thread::id thread);

  /// In place of the thread's last issued size for the task.
  void issue(KernelId kernel, const IssuedSize& issued);

  /// The issued size that a launch uses: the thread's own, or else one that another thread looked
  /// up. The launch may have folded the issued size's grid over more axes.
  IssuedSize* used_by(KernelId kernel, const LaunchConfiguration& sizes, std::thread::id thread);

  /// For a launch that uses no issued size: the one that it was presumably meant to use.
  IssuedSize* ignored_by(KernelId kernel, std::thread::id thread);

  void add_pending(PendingLaunch pending);
  std::optional<PendingLaunch> take_pending(std::uint32_t id);

  /// Forgets the sizes issued for this task. Launches still in flight are ignored.
  void forget(KernelId kernel, const LearningTask& task);

  /// Forgets all issued sizes and pending launches. It is quick, since every check does it.
  void clear();

 private:
  template <typename Test>
  IssuedSize* oldest(KernelId kernel, const Test& test);

  std::unordered_map<KernelId, std::vector<IssuedSize>> issued_;  ///< Oldest first.
  std::vector<PendingLaunch> pending_;                            ///< A ring, by id.
  std::uint8_t generation_ = 1;
};

}  // namespace launchfit::detail::inline service
