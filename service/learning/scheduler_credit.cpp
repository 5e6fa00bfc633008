// Which task and candidate each launch counts for.

#include <algorithm>

#include "service/learning/scheduler.hpp"

namespace launchfit::detail::inline service {
namespace {

bool shares_the_gpu(const LaunchRecord& record, std::span<const LaunchRecord> nearby) {
  const std::int64_t slight_ns = (record.end_ns - record.start_ns) / 10;
  return std::ranges::any_of(nearby, [&](const LaunchRecord& other) {
    return other.stream != record.stream && other.device == record.device &&
           std::min(other.end_ns, record.end_ns) - std::max(other.start_ns, record.start_ns) >
               slight_ns;
  });
}

}  // namespace

void LearningScheduler::on_launch(std::uint32_t id, KernelId kernel,
                                  const LaunchConfiguration& sizes, std::thread::id thread) {
  count_launch();
  PendingLaunch pending{.id = id, .epoch = windows_.note_launch()};
  if (IssuedSize* const issued = correlator_.used_by(kernel, sizes, thread)) {
    SearchState& active = *issued->task->active;
    ++active.credited_launches;
    active.launched[issued->candidate] = sizes;
    pending.task = issued->task;
    pending.serial = active.serial;
    pending.candidate = static_cast<std::uint16_t>(issued->candidate);
    pending.log_items = issued->log_items;
    pending.is_first = issued->launches == 0;
    issued->launches = 1;
    const bool is_measured =
        active.method != SearchState::Method::Windows || pending.task == windowed_task_;
    if (is_measured && !active.is_check()) ++pending.task->launches;
  } else if (IssuedSize* const ignored = correlator_.ignored_by(kernel, thread)) {
    ignored->launches = 1;
    SearchState& active = *ignored->task->active;
    ++active.launches_with_other_sizes;
    active.miss(ignored->candidate);
    if (ignored->task == windowed_task_ && windows_.candidate() == ignored->candidate)
      windows_.abandon();
  }
  correlator_.add_pending(pending);
}

void LearningScheduler::on_records(std::span<const LaunchRecord> records, Clock::time_point now) {
  constexpr std::size_t reach = 32;
  totals_.add(records);
  const std::size_t first = recent_.size();
  recent_.insert(recent_.end(), records.begin(), records.end());
  for (std::size_t i = first; i < recent_.size(); ++i) {
    const std::size_t from = i - std::min(i, reach);
    credit(recent_[i], std::span{recent_}.subspan(from, std::min(2 * reach, recent_.size() - from)),
           now);
  }
  recent_.erase(recent_.begin(),
                recent_.end() - std::min<std::ptrdiff_t>(std::ssize(recent_), reach));
  advance_windows();
  for (LearningTask* task : open_) {
    if (task->active->method == SearchState::Method::Undecided)
      task->active->choose_method(load_for(*task));
  }
}

void LearningScheduler::count_launch() {
  ++traced_launches_;
  allowance_ -= 1;
}

void LearningScheduler::credit(const LaunchRecord& record, std::span<const LaunchRecord> nearby,
                               Clock::time_point now) {
  const std::optional<PendingLaunch> known = correlator_.take_pending(record.id);
  const PendingLaunch pending = known.value_or(PendingLaunch{});
  if (!known) count_launch();
  const bool is_current = pending.task != nullptr && pending.task->active &&
                          pending.task->active->serial == pending.serial;
  const double time_us = duration_us(record);
  ThroughputWindows::Role role = ThroughputWindows::Role::OtherKernel;
  if (is_current && time_us > 0) {
    SearchState& active = *pending.task->active;
    ++active.timed_launches;
    active.timed_us += time_us;
    switch (active.method) {
      case SearchState::Method::Alone:
        active.search.spend(pending.candidate, time_us);
        if (pending.is_first)
          credit_alone(*pending.task, pending, time_us, shares_the_gpu(record, nearby), now);
        break;
      case SearchState::Method::Undecided: gain(active, time_us, now); break;
      case SearchState::Method::Batches: credit_in_batch(active, pending, time_us, now); break;
      case SearchState::Method::Windows:
        if (pending.task != windowed_task_) break;
        role = windows_.candidate() == pending.candidate ? ThroughputWindows::Role::Candidate
                                                         : ThroughputWindows::Role::OtherCandidate;
        if (role == ThroughputWindows::Role::Candidate) gain(active, time_us, now);
        break;
    }
  }
  windows_.add(record, known ? std::optional{pending.epoch} : std::nullopt, role,
               totals_.weight(record.kernel));
}

void LearningScheduler::credit_alone(LearningTask& task, const PendingLaunch& pending,
                                     double time_us, bool overlapped, Clock::time_point now) {
  SearchState& active = *task.active;
  gain(active, time_us, now);
  if (!overlapped) {
    active.overlaps = std::max(0, active.overlaps - 2);
    active.search.add(pending.candidate, {time_us, pending.log_items});
    return;
  }
  active.search.defer(pending.candidate);
  if (active.overlaps <= overlaps_to_pause) active.overlapping_since = now;
  active.overlaps = std::min(active.overlaps + 1, 4 * overlaps_to_pause);
  // Long enough for the usage to have caught up with new threads. If it has not, this is one thread
  // with several streams, or a fixed usage.
  if (active.last_asked - active.overlapping_since < std::chrono::milliseconds{250}) return;
  active.start_again_crowded();
  active.recall(task.progress);
}

void LearningScheduler::credit_in_batch(SearchState& active, const PendingLaunch& pending,
                                        double time_us, Clock::time_point now) {
  Timing timing = active.cost_under_load(pending.candidate, time_us);
  timing.log_items = pending.log_items;
  active.search.spend(pending.candidate, timing.time);
  if (!pending.is_first) return;
  gain(active, time_us, now);
  if (const std::optional<Timing> mean = active.batches.add(pending.candidate, timing))
    active.search.add(pending.candidate, *mean);
}

/// Each sample allows a few hundred more launches to be traced, or more if the kernel is long.
void LearningScheduler::gain(SearchState& active, double time_us, Clock::time_point now) {
  active.last_useful_launch = traced_launches_;
  last_gain_ = now;
  if (active.is_check() || is_paused(active)) return;
  constexpr double least_gain = 300;
  const double earned = std::max(least_gain, time_us);
  allowance_ = std::max(allowance_, std::min(allowance_ + earned, full_allowance + earned));
  last_search_ = now;
}

}  // namespace launchfit::detail::inline service
