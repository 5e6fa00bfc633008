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

}  // namespace

void Lesson::inherit(const Band& band) {
  inherited = &band;
  learned_time_us_ = band.time_us.value_or(0);
  state = State::Settled;
}

void Lesson::take_result(const Study& ended, Clock::time_point now) {
  const Contest& contest = ended.contest;
  const Launch& winner = contest.candidates()[contest.best()].fit.launch;
  learned_time_us_ = contest.time(contest.best());
  result = {winner, learned_time_us_, contest.time(Contest::incumbent)};
  if (contest.best() != Contest::incumbent) serve(winner, Origin::Trial);
  // The search gives the pace of look-ups, but a check will cost far less than it did.
  plan_check(winner, {1, 0, (now - ended.first_asked) / std::max<std::int64_t>(1, ended.look_ups)},
             now);
  state = State::Saving;
}

void Lesson::settle() {
  if (state != State::Saving || !result) return;
  serve(result->sizes, Origin::Learned);
  state = State::Settled;
}

bool Lesson::end_check(const Study& ended, Clock::time_point now) {
  const Contest& check = ended.contest;
  const CheckVerdict verdict =
      check.has_result() ? verdict_of(check, learned_time_us_) : CheckVerdict::Holds;
  const bool was_in_doubt = std::exchange(is_in_doubt_, verdict == CheckVerdict::Doubtful);
  if (verdict == CheckVerdict::Fails || (is_in_doubt_ && was_in_doubt)) {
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

void Lesson::park() {
  look_ups_to_open = back_off(times_parked_++, 40);
  state = State::Parked;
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

/// Work that keeps changing is learned again ever more seldom, and runs at the occupancy size.
void Lesson::withdraw() {
  constexpr int free_withdrawals = 2;
  const int repeats = recent_withdrawals_++ - free_withdrawals;
  look_ups_to_open = repeats < 0 ? 0 : back_off(repeats, 12);
  before = subject.plan->occupancy;
  serve(before, Origin::Occupancy);
  result.reset();
  has_been_withdrawn = true;
  is_in_doubt_ = false;
  checks_passed_ = 0;
  state = State::Parked;
}

}  // namespace launchfit::detail
