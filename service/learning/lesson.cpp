#include "service/learning/lesson.hpp"

#include <algorithm>
#include <utility>

namespace launchfit::detail {
namespace {

/// 256 look-ups the first time, and four times as many each time after.
std::int64_t back_off(int earlier_times, int most_doublings) {
  return std::int64_t{256} << std::min(2 * earlier_times, most_doublings);
}

ContestCost cost_of(const Study& study, Clock::time_point now) {
  return {study.look_ups, study.contest.launches_lost(), now - study.first_asked};
}

/// A search gives the pace of look-ups, but a check will cost far less than it did.
ContestCost pace_of(const Study& search, Clock::time_point now) {
  return {1, 0, (now - search.first_asked) / std::max<std::int64_t>(1, search.look_ups)};
}

LaunchConfiguration as_launched(const Study& study, std::size_t candidate) {
  const LaunchConfiguration& sizes = study.launched[candidate];
  return sizes.block_x != 0 ? sizes : study.contest.candidates()[candidate].fit.launch;
}

}  // namespace

void Lesson::inherit(const Band& band) {
  inherited = &band;
  learned_time_us_ = band.time_us.value_or(0);
  mean_us = learned_time_us_;
  saving_us_ = learned_time_us_ * std::max(0.0, band.gain - 1.0);
  state = State::Settled;
}

void Lesson::recall(SearchProgress saved) {
  if (inherited != nullptr) {
    // Another process has finished this search.
    progress_to_save.discards_earlier = true;
    return;
  }
  progress = std::move(saved);
  progress.build.clear();
  if (study) study->recall(progress);
}

bool Lesson::end_search(const Study& ended, SetAsideReason reason, Clock::time_point now) {
  const Contest& contest = ended.contest;
  // A few look-ups more do not disprove what kept it from being searched before.
  if (reason != SetAsideReason::Unfinished || ended.is_worth_searching) stop_reason = reason;
  if (ended.launched[Contest::incumbent].block_x != 0 || contest.has_result())
    before = as_launched(ended, Contest::incumbent);
  // What the search's own launches have saved is already counted.
  take_savings_us();
  // The schedule has counted no look-ups since it was last planned, so it knows nothing of their
  // pace.
  schedule.plan_after(1);
  if (contest.is_over()) {
    forget_samples();
  } else {
    keep_samples(ended);
  }
  if (!contest.is_over() || !contest.has_result()) plan_reopening(now);
  if (contest.has_result()) take_result(ended, now);
  state = contest.has_result() ? State::Saving : State::Parked;
  return contest.has_result();
}

void Lesson::plan_reopening(Clock::time_point now) {
  const Clock::duration pace = (now - first_opened_at) / std::max<std::int64_t>(1, look_ups());
  schedule.plan({1, 0, pace}, Exposure::Low, now);
  // What the budget has held back is not to blame for it.
  look_ups_to_open = back_off(stop_reason == SetAsideReason::OutOfBudget ? 0 : times_parked_++, 40);
}

void Lesson::take_result(const Study& ended, Clock::time_point now) {
  const Contest& contest = ended.contest;
  const Launch& winner = contest.candidates()[contest.best()].fit.launch;
  learned_time_us_ = contest.time(contest.best());
  result = {winner, learned_time_us_, learned_time_us_ * contest.gain(),
            as_launched(ended, contest.best()), !contest.is_over()};
  saving_us_ = std::max(0.0, result->time_before_us - learned_time_us_);
  if (contest.best() != contest.usual()) serve(winner, Origin::Trial);
  if (contest.is_over()) plan_check(winner, pace_of(ended, now), now);
}

void Lesson::keep_samples(const Study& ended) {
  SampleRun run = ended.own_samples();
  if (run.times.empty()) return;
  const SearchProgress added{{}, ended.is_crowded(), {std::move(run)}};
  progress.append(added);
  progress_to_save.added.append(added);
}

void Lesson::forget_samples() {
  progress_to_save = {.discards_earlier =
                          progress_to_save.discards_earlier || !progress.runs.empty()};
  progress = {};
}

double Lesson::take_savings_us() {
  const std::int64_t total = look_ups();
  return saving_us_ *
         static_cast<double>(total - std::exchange(look_ups_with_savings_taken_, total));
}

void Lesson::settle() {
  if (state != State::Saving || !result) return;
  const State next = result->is_provisional ? State::Parked : State::Settled;
  serve(result->sizes, Origin::Learned);
  state = next;
}

bool Lesson::end_check(const Study& ended, Clock::time_point now) {
  const Contest& check = ended.contest;
  const CheckVerdict verdict =
      check.has_result() ? verdict_of(check, learned_time_us_) : CheckVerdict::Holds;
  const bool was_in_doubt = std::exchange(is_in_doubt_, verdict == CheckVerdict::Doubtful);
  if (verdict == CheckVerdict::Fails || (is_in_doubt_ && was_in_doubt)) {
    before = as_launched(ended, check.candidates().size() - 1);
    withdraw();
    return true;
  }
  constexpr int long_record = 32;
  if (is_in_doubt_) {
    schedule.plan_after(1);
  } else {
    checks_passed_ = std::min(checks_passed_ + 1, long_record);
    if (checks_passed_ == long_record) recent_withdrawals_ = 0;
    plan_check(check.candidates()[Contest::incumbent].fit.launch, cost_of(ended, now), now);
  }
  state = State::Settled;
  return false;
}

void Lesson::serve(const LaunchConfiguration& sizes, Origin origin) {
  const auto known = std::ranges::find_if(ever_served_, [&](const Launch& launch) {
    return launch == sizes && launch.origin == origin;
  });
  served =
      known != ever_served_.end() ? &*known : &ever_served_.emplace_front(Launch{sizes, 0, origin});
}

void Lesson::plan_check(const LaunchConfiguration& sizes, const ContestCost& last,
                        Clock::time_point now) {
  const Plan& plan = *subject.plan;
  const std::int64_t harmless_blocks =
      std::max<std::int64_t>(blocks_of(plan.occupancy), plan.gpu->description.sm_count);
  const bool is_smaller = 10 * blocks_of(sizes) * threads_of(sizes) <
                          9 * blocks_of(plan.occupancy) * threads_of(plan.occupancy);
  const bool is_exposed =
      subject.cell.size_class == any_size && (is_smaller || blocks_of(sizes) > harmless_blocks);
  schedule.plan(last, is_exposed ? Exposure::High : Exposure::Low, now);
}

/// Work that keeps changing is learned again ever more seldom, and runs at the baseline.
void Lesson::withdraw() {
  constexpr int free_withdrawals = 2;
  const int repeats = recent_withdrawals_++ - free_withdrawals;
  look_ups_to_open = repeats < 0 ? 0 : back_off(repeats, 12);
  serve(subject.plan->occupancy, Origin::Occupancy);
  result.reset();
  forget_samples();
  saving_us_ = 0;
  has_been_withdrawn = true;
  is_in_doubt_ = false;
  checks_passed_ = 0;
  state = State::Parked;
}

}  // namespace launchfit::detail
