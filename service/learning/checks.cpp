#include "service/learning/checks.hpp"

#include <algorithm>
#include <cmath>

namespace launchfit::detail::inline service {

std::vector<CandidateSize> check_candidates(const Fit& learned, Fit baseline) {
  if (learned.launch == baseline.launch) return {{.fit = learned}};
  baseline.launch.origin = Origin::Trial;
  return {{.fit = learned}, {.fit = baseline, .is_seed = true}};
}

CheckVerdict verdict_of(const OnlineSearch& check, double learned_time_us) {
  constexpr double slower = 1.03;
  constexpr double far_slower = 2;
  constexpr double other_work = 8;
  const double time_us = check.time(OnlineSearch::incumbent);
  const double over_best = time_us / check.time(check.best());
  if (over_best > far_slower) return CheckVerdict::Fails;
  const bool has_moved = learned_time_us > 0 && std::max(time_us / learned_time_us,
                                                         learned_time_us / time_us) > other_work;
  return over_best > slower || has_moved ? CheckVerdict::Doubtful : CheckVerdict::Holds;
}

CheckSchedule::Due CheckSchedule::count_look_up(std::uint32_t round) {
  constexpr auto relaxed = std::memory_order_relaxed;
  if (const Due due = due_.load(relaxed); due != Due::No) return due;
  const std::int64_t count = look_ups_.fetch_add(1, relaxed) + 1;
  const std::int64_t period = period_.load(relaxed);
  if (has_fallen_behind(count)) return due_ = Due::Urgent;
  if (count >= period)
    return due_ = slow_pace_.load() == Clock::duration::zero() ? Due::Urgent : Due::Routine;
  if (round_.load(relaxed) == round) return Due::No;
  round_.store(round, relaxed);
  return 2 * count >= period ? due_ = Due::WithOthers : Due::No;
}

/// Look-ups at the slow pace keep the deadline ahead of them, but never by more than the slack.
bool CheckSchedule::has_fallen_behind(std::int64_t count) {
  if (count % look_ups_to_a_reading != 0) return false;
  const Clock::duration pace = slow_pace_;
  if (pace == Clock::duration::zero()) return false;
  const Clock::time_point now = Clock::now();
  const Clock::time_point due_at = due_at_.load() + look_ups_to_a_reading * pace;
  due_at_ = std::min(due_at, now + slack_.load());
  return now >= due_at;
}

void CheckSchedule::plan(const SearchCost& last, Exposure exposure, Clock::time_point now) {
  const std::int64_t look_ups = std::max<std::int64_t>(1, last.look_ups);
  Clock::duration pace = last.elapsed / look_ups;
  // A check may have fallen within a burst or a pause, so the time since the one before counts too.
  if (slow_pace_.load() != Clock::duration::zero())
    pace = (now - planned_at_.load()) / (look_ups_ + look_ups);
  // At this spacing, a seventh of the launches are traced, and 2% of their time is lost.
  const auto spacing =
      std::max<std::int64_t>({128, 6 * look_ups, std::llround(50 * last.launches_lost)});
  plan_after(exposure == Exposure::High ? spacing : 32 * spacing);
  const auto slack = std::min<std::chrono::duration<double>>(
      2.0 * static_cast<double>(spacing) * pace, std::chrono::hours{24});
  slack_ = std::chrono::duration_cast<Clock::duration>(slack);
  planned_at_ = now;
  due_at_ = now + slack_.load();
  slow_pace_ = 2 * pace;
}

void CheckSchedule::plan_after(std::int64_t look_ups) {
  period_ = look_ups;
  slow_pace_ = Clock::duration::zero();
  earlier_look_ups_ += look_ups_.exchange(0);
  due_ = Due::No;
}

void CheckSchedule::postpone() {
  period_ = std::max(period_.load(), look_ups_ + 4 * look_ups_to_a_reading);
  due_ = Due::No;
}

}  // namespace launchfit::detail::inline service
