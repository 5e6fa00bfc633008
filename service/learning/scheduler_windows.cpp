// Which task has the GPU's throughput measured for it.

#include "service/learning/scheduler.hpp"

namespace launchfit::detail::inline service {

std::size_t LearningScheduler::next_in_window(LearningTask& task) {
  constexpr int patience = 256;
  OnlineSearch& search = task.active->search;
  if (windowed_task_ == nullptr) windowed_task_ = &task;
  if (windowed_task_ != &task) {
    // Launches traced while it waits for its turn do not count against its limit.
    task.active->last_useful_launch = traced_launches_;
    if (++asked_of_others_ < patience * std::ssize(open_)) return search.best();
    stop_windows(*windowed_task_);
  }
  windowed_task_ = &task;
  asked_of_others_ = 0;
  if (const std::optional<std::size_t> running = windows_.candidate()) return *running;
  const std::size_t candidate = search.next();
  windows_.begin(candidate);
  return candidate;
}

void LearningScheduler::advance_windows() {
  if (windowed_task_ == nullptr) return;
  if (const std::optional<ThroughputWindows::Result> result = windows_.advance()) {
    windowed_task_->active->search.add(result->candidate, {result->time_us});
    windowed_task_->active->search.spend(result->candidate, result->busy_us);
  }
}

void LearningScheduler::stop_windows(const LearningTask& task) {
  if (windowed_task_ != &task) return;
  windows_.abandon();
  windowed_task_ = nullptr;
}

}  // namespace launchfit::detail::inline service
