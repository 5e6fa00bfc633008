#include "service/learning/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail::inline service {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_open = 128;
constexpr std::int64_t look_ups_to_reopen = 256;

/// With a limited budget, a search has no trials until so many launches show what it is worth.
constexpr std::int64_t launches_to_weigh = 4;

Launch launch_of(const SearchState& active, std::size_t candidate, const ResolvedLaunch& start,
                 const Request& request) {
  if (candidate == active.search.usual() || request.dynamic_memory > active.dynamic_memory) {
    return start.launch(request);
  }
  return start.with(active.search.candidates()[candidate].fit).launch(request);
}

}  // namespace

void LearningScheduler::open(LearningTask& task, std::unique_ptr<SearchState> active,
                             Clock::time_point now) {
  if (task.state !=
      (active->is_check() ? LearningTask::State::Settled : LearningTask::State::Parked))
    return;
  if (open_.size() == most_open) {
    LearningTask& stalest = **std::ranges::min_element(
        open_, {}, [](const LearningTask* a) { return a->active->last_asked; });
    if (now - stalest.active->last_asked < 1s) {
      task.look_ups_to_open = look_ups_to_reopen;
      task.schedule.plan_after(look_ups_to_reopen);
      return;
    }
    close(stalest, SetAsideReason::Unfinished, now);
  }
  if (!active->is_check()) {
    allowance_ = std::max(allowance_, full_allowance);
    last_search_ = now;
  }
  if (!began_at_) began_at_ = now;
  if (task.first_opened_at == Clock::time_point{}) task.first_opened_at = now;
  take_savings(task);
  active->traced_us_before = load_for(task).time_us;
  active->serial = ++last_serial_;
  active->last_useful_launch = traced_launches_;
  active->first_asked = active->last_asked = active->last_unpaused = last_gain_ = now;
  active->recall(task.progress);
  task.active = std::move(active);
  task.state = LearningTask::State::Open;
  open_.push_back(&task);
}

Launch LearningScheduler::best(const LearningTask& task, const ResolvedLaunch& start,
                               const Request& request) {
  const SearchState& active = *task.active;
  return launch_of(active, active.is_check() ? OnlineSearch::incumbent : active.search.best(),
                   start, request);
}

Launch LearningScheduler::hand_out(LearningTask& task, const ResolvedLaunch& start,
                                   const Request& request, std::thread::id thread,
                                   Clock::time_point now) {
  SearchState& active = *task.active;
  if (request.dynamic_memory > active.dynamic_memory) return start.launch(request);
  active.last_asked = now;
  if (active.look_ups++ == 0) active.first_asked = now;
  const std::size_t candidate = choose(task, thread);
  const Launch launch = launch_of(active, candidate, start, request);
  const auto items = static_cast<float>(std::max<std::int64_t>(1, items_of(request.size)));
  correlator_.issue(task.kernel(), {thread, &task, candidate, launch, std::log(items)});
  if (active.launched[candidate].block_x == 0) active.launched[candidate] = launch;
  // A block that cannot cover this problem has given way to the occupancy size.
  if (candidate != active.search.usual() && launch.origin != Origin::Trial) {
    correlator_.unused(task.kernel(), task, thread)->launches = 1;
    if (active.method != SearchState::Method::Windows) active.miss(candidate);
  }
  return launch;
}

std::size_t LearningScheduler::choose(LearningTask& task, std::thread::id thread) {
  SearchState& active = *task.active;
  if (const IssuedSize* const unused = correlator_.unused(task.kernel(), task, thread)) {
    return unused->candidate;
  }
  if (!correlator_.knows(task.kernel(), task, thread) || !may_try(task))
    return active.search.best();
  if (active.method == SearchState::Method::Windows) return next_in_window(task);
  if (active.method == SearchState::Method::Batches) return active.batches.next(active.search);
  return active.overlaps > overlaps_to_pause ? active.search.best() : active.search.next();
}

bool LearningScheduler::may_try(LearningTask& task) {
  SearchState& active = *task.active;
  if (active.credited_launches == 0 || active.method == SearchState::Method::Undecided ||
      is_paused(active))
    return false;
  if (active.is_check() || !budget_.is_limited()) return true;
  if (active.timed_launches < launches_to_weigh) return false;
  if (active.is_a_safeguard() || active.batches.is_under_way()) return true;
  // The budget assumes that a trial may take twice the usual time.
  const bool uses_windows = active.method == SearchState::Method::Windows;
  double risk_us = active.mean_us();
  if (uses_windows) risk_us *= ThroughputWindows::least_launches;
  if (active.method == SearchState::Method::Batches) risk_us *= Batches::launches / active.overlap;
  const int in_flight = uses_windows ? 0 : active.search.awaited_trials();
  const double reserve_us = TimeBudget::kept_for_costlier_us(share_of(task));
  if (budget_.can_bear(reserve_us + risk_us * (in_flight + 1))) return true;
  if (in_flight == 0) active.unaffordable_us = reserve_us + risk_us;
  return false;
}

TraceTotals::Load LearningScheduler::load_for(const LearningTask& task) const {
  return totals_.load(task.identity.plan->gpu->ordinal);
}

/// Its part of the time that has been traced on its GPU since it opened.
double LearningScheduler::share_of(const LearningTask& task) const {
  const SearchState& active = *task.active;
  if (active.timed_us == 0) return 0;
  return active.timed_us / (load_for(task).time_us - active.traced_us_before);
}

std::optional<LearningScheduler::Review> LearningScheduler::begin_review(LearningTask& task) {
  SearchState* const active = task.active.get();
  if (active == nullptr || !active->search.needs_review()) return std::nullopt;
  if (budget_.is_limited() && !active->is_check()) {
    // Every launch pays for the tracing, so a gain must be worth something to the whole job.
    constexpr double least_gain_of_the_job = 0.001;
    active->search.set_indifference(least_gain_of_the_job / std::max(0.02, share_of(task)));
  }
  return Review{&task, active->serial, active->search.copy_for_review()};
}

void LearningScheduler::end_review(Review review) {
  SearchState* const active = review.task->active.get();
  if (active == nullptr || active->serial != review.serial) return;
  active->search.adopt(std::move(review.search));
  const double lost_us = active->search.time_lost();
  lost_in_trials_us_ += lost_us - std::exchange(active->lost_us, lost_us);
}

void LearningScheduler::close_finished(Clock::time_point now) {
  for (LearningTask* task : std::vector{open_}) {
    if (const std::optional<SetAsideReason> reason = reason_to_stop(*task))
      close(*task, *reason, now);
  }
}

Clock::duration LearningScheduler::tolerable_delay(Clock::time_point now) const {
  // The next search may open at any moment, and its first times matter most.
  if (!needs_timing()) return {};
  Clock::duration least = Clock::duration::max();
  for (const LearningTask* task : open_) {
    const SearchState& active = *task->active;
    const Clock::duration pace = (now - active.first_asked) / (active.look_ups + 1);
    // The longer a search has run, the less its next few launches matter.
    const std::int64_t launches =
        std::max<std::int64_t>(active.is_crowded() ? 16 : 1, active.timed_launches / 64);
    if (!is_paused(active)) least = std::min(least, pace * launches);
  }
  return least;
}

std::optional<SetAsideReason> LearningScheduler::reason_to_stop(LearningTask& task) const {
  SearchState& active = *task.active;
  if (active.search.is_over()) return SetAsideReason::Unfinished;
  if (active.credited_launches == 0 &&
      (active.look_ups >= 64 || active.launches_with_other_sizes >= 16))
    return active.launches_with_other_sizes > 0 ? SetAsideReason::OtherSizes
                                                : SetAsideReason::NeverLaunched;

  if (!active.is_check() && !active.is_worth_searching &&
      active.timed_launches >= launches_to_weigh) {
    // All the kernels that are left alone take under a tenth of the time between them.
    const double least_share = std::min(0.01, 0.1 / static_cast<double>(totals_.kernel_count()));
    if (budget_.is_limited() && share_of(task) < least_share) return SetAsideReason::TooLittleTime;
    active.is_worth_searching = active.timed_launches >= 4 * launches_to_weigh;
  }
  // Checks recur for as long as the job runs, so each has a limit of its own on useless tracing.
  const auto launches_in_vain = static_cast<double>(traced_launches_ - active.last_useful_launch);
  const bool is_in_vain = active.is_check() ? launches_in_vain > full_allowance : allowance_ < 0;
  return is_in_vain && !is_paused(active) ? std::optional{SetAsideReason::Unfinished}
                                          : std::nullopt;
}

bool LearningScheduler::needs_timing() const {
  return std::ranges::any_of(
      open_, [this](const LearningTask* task) { return !is_paused(*task->active); });
}

TimeAccount LearningScheduler::account(Clock::time_point now) const {
  using Microseconds = std::chrono::duration<double, std::micro>;
  return {Microseconds{now - began_at_.value_or(now)}.count(),
          totals_.overhead_us() + Microseconds{set_up_}.count() + std::max(0.0, lost_in_trials_us_),
          saved_us_ + std::max(0.0, -lost_in_trials_us_)};
}

void LearningScheduler::review_budget(Clock::time_point now) {
  const auto [job_us, lost_us, saved_us] = account(now);
  const bool was_paused = !budget_.allows_searches();
  // A faster kernel need not shorten the job by as much, so only half of a saving is spent again.
  budget_.update(job_us, lost_us - saved_us / 2);
  if (was_paused && budget_.allows_searches()) allowance_ = full_allowance;
  for (LearningTask* task : std::vector{open_}) {
    SearchState& active = *task->active;
    // With a margin, so that it does not stop again at once.
    if (budget_.can_bear(1.25 * active.unaffordable_us)) active.unaffordable_us = 0;
    if (!is_paused(active)) {
      active.last_unpaused = now;
      continue;
    }
    stop_windows(*task);
    // A paused search serves its leader with no checks, which must not go on for long.
    if (now - active.last_unpaused > 5s && active.search.best() != OnlineSearch::incumbent)
      close(*task, SetAsideReason::OutOfBudget, now);
  }
}

bool LearningScheduler::is_waiting_for_budget() const {
  return !budget_.allows_searches() || std::ranges::any_of(open_, [this](const LearningTask* task) {
    return is_paused(*task->active);
  });
}

void LearningScheduler::restart(Clock::time_point now) {
  for (LearningTask* task : open_) {
    task->active->search.defer_all();
    task->active->batches = {};
  }
  totals_.interrupt();
  correlator_.clear();
  windows_ = {};
  windowed_task_ = nullptr;
  recent_ = std::vector<LaunchRecord>{};
  allowance_ = full_allowance;
  last_gain_ = now;
}

void LearningScheduler::close_all(Clock::time_point now) {
  while (!open_.empty()) {
    LearningTask& task = *open_.back();
    close(task, is_paused(*task.active) ? SetAsideReason::OutOfBudget : SetAsideReason::Unfinished,
          now);
  }
}

void LearningScheduler::start_over(Clock::time_point now) {
  for (LearningTask* task : std::vector{open_}) {
    close(*task, SetAsideReason::Unfinished, now);
    task->look_ups_to_open = 0;
  }
}

void LearningScheduler::close(LearningTask& task, SetAsideReason reason, Clock::time_point now) {
  const std::unique_ptr<SearchState> active = std::move(task.active);
  stop_windows(task);
  correlator_.forget(task.kernel(), task);
  std::erase(open_, &task);
  task.is_crowded = active->is_crowded();
  if (active->timed_launches > 0) task.mean_us = active->mean_us();
  if (active->is_check() ? task.end_check(*active, now) : task.end_search(*active, reason, now))
    finished_.push_back(&task);
}

}  // namespace launchfit::detail::inline service
