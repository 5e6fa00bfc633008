#include "service/learning/learning_task.hpp"

#include <algorithm>
#include <utility>

namespace launchfit::detail::inline service {
namespace {

/// 256 look-ups the first time, and four times as many each time after.
std::int64_t back_off(int earlier_times, int most_doublings) {
  return std::int64_t{256} << std::min(2 * earlier_times, most_doublings);
}

SearchCost cost_of(const SearchState& active, Clock::time_point now) {
  return {active.look_ups, active.search.launches_lost(), now - active.first_asked};
}

/// A search gives the pace of look-ups, but a check will cost far less than it did.
SearchCost pace_of(const SearchState& ended, Clock::time_point now) {
  return {1, 0, (now - ended.first_asked) / std::max<std::int64_t>(1, ended.look_ups)};
}

LaunchConfiguration as_launched(const SearchState& active, std::size_t candidate) {
  const LaunchConfiguration& sizes = active.launched[candidate];
  return sizes.block_x != 0 ? sizes : active.search.candidates()[candidate].fit.launch;
}

}  // namespace

void LearningTask::inherit(const Band& band) {
  inherited = &band;
  learned_time_us_ = band.time_us.value_or(0);
  mean_us = learned_time_us_;
  saving_us_ = learned_time_us_ * std::max(0.0, band.gain - 1.0);
  state = State::Settled;
}

void LearningTask::recall(SearchProgress saved) {
  if (inherited != nullptr) {
    // Another process has finished this search.
    progress_to_save.discards_earlier = true;
    return;
  }
  progress = std::move(saved);
  progress.build.clear();
  if (active) active->recall(progress);
}

bool LearningTask::end_search(const SearchState& ended, SetAsideReason reason,
                              Clock::time_point now) {
  const OnlineSearch& search = ended.search;
  // A short search that ends unfinished keeps the reason for which an earlier one was set aside.
  if (reason != SetAsideReason::Unfinished || ended.is_worth_searching) stop_reason = reason;
  if (ended.launched[OnlineSearch::incumbent].block_x != 0 || search.has_result())
    before = as_launched(ended, OnlineSearch::incumbent);
  // What the search's own launches have saved is already counted.
  take_savings_us();
  // The schedule has counted no look-ups since it was last planned, so it knows nothing of their
  // pace.
  schedule.plan_after(1);
  if (search.is_over()) {
    forget_samples();
  } else {
    keep_samples(ended);
  }
  if (!search.is_over() || !search.has_result()) plan_reopening(now);
  if (search.has_result()) take_result(ended, now);
  state = search.has_result() ? State::Saving : State::Parked;
  return search.has_result();
}

void LearningTask::plan_reopening(Clock::time_point now) {
  const Clock::duration pace = (now - first_opened_at) / std::max<std::int64_t>(1, look_ups());
  schedule.plan({1, 0, pace}, Exposure::Low, now);
  // A search that only ran out of budget reopens soon. Any other waits longer each time.
  look_ups_to_open = back_off(stop_reason == SetAsideReason::OutOfBudget ? 0 : times_parked_++, 40);
}

void LearningTask::take_result(const SearchState& ended, Clock::time_point now) {
  const OnlineSearch& search = ended.search;
  const Launch& winner = search.candidates()[search.best()].fit.launch;
  learned_time_us_ = search.time(search.best());
  result = {winner, learned_time_us_, learned_time_us_ * search.gain(),
            as_launched(ended, search.best()), !search.is_over()};
  saving_us_ = std::max(0.0, result->time_before_us - learned_time_us_);
  if (search.best() != search.usual()) serve(winner, Origin::Trial);
  if (search.is_over()) plan_check(winner, pace_of(ended, now), now);
}

void LearningTask::keep_samples(const SearchState& ended) {
  SampleRun run = ended.own_samples();
  if (run.times.empty()) return;
  const SearchProgress added{{}, ended.is_crowded(), {std::move(run)}};
  progress.append(added);
  progress_to_save.added.append(added);
}

void LearningTask::forget_samples() {
  progress_to_save = {.discards_earlier =
                          progress_to_save.discards_earlier || !progress.runs.empty()};
  progress = {};
}

double LearningTask::take_savings_us() {
  const std::int64_t total = look_ups();
  return saving_us_ *
         static_cast<double>(total - std::exchange(look_ups_with_savings_taken_, total));
}

void LearningTask::settle() {
  if (state != State::Saving || !result) return;
  const State next = result->is_provisional ? State::Parked : State::Settled;
  serve(result->sizes, Origin::Learned);
  state = next;
}

bool LearningTask::end_check(const SearchState& ended, Clock::time_point now) {
  const OnlineSearch& check = ended.search;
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
    plan_check(check.candidates()[OnlineSearch::incumbent].fit.launch, cost_of(ended, now), now);
  }
  state = State::Settled;
  return false;
}

void LearningTask::serve(const LaunchConfiguration& sizes, Origin origin) {
  const auto known = std::ranges::find_if(ever_served_, [&](const Launch& launch) {
    return launch == sizes && launch.origin == origin;
  });
  served =
      known != ever_served_.end() ? &*known : &ever_served_.emplace_front(Launch{sizes, 0, origin});
}

void LearningTask::plan_check(const LaunchConfiguration& sizes, const SearchCost& last,
                              Clock::time_point now) {
  const Plan& plan = *identity.plan;
  const std::int64_t harmless_blocks =
      std::max<std::int64_t>(blocks_of(plan.occupancy), plan.gpu->description.sm_count);
  const bool is_smaller = 10 * blocks_of(sizes) * threads_of(sizes) <
                          9 * blocks_of(plan.occupancy) * threads_of(plan.occupancy);
  const bool is_exposed =
      identity.cell.size_class == any_size && (is_smaller || blocks_of(sizes) > harmless_blocks);
  schedule.plan(last, is_exposed ? Exposure::High : Exposure::Low, now);
}

/// Goes back to the baseline. Each further withdrawal makes the next search wait longer, so work
/// that keeps changing is seldom searched.
void LearningTask::withdraw() {
  constexpr int free_withdrawals = 2;
  const int repeats = recent_withdrawals_++ - free_withdrawals;
  look_ups_to_open = repeats < 0 ? 0 : back_off(repeats, 12);
  serve(identity.plan->occupancy, Origin::Occupancy);
  result.reset();
  forget_samples();
  saving_us_ = 0;
  has_been_withdrawn = true;
  is_in_doubt_ = false;
  checks_passed_ = 0;
  state = State::Parked;
}

}  // namespace launchfit::detail::inline service
