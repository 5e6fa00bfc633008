#include "service/learning/trials.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_open = 128;
constexpr std::int64_t look_ups_to_reopen = 256;

/// With a limited budget, a search has no trials until so many launches show what it is worth.
constexpr std::int64_t launches_to_weigh = 4;

Launch launch_of(const Study& study, std::size_t candidate, const Answer& start,
                 const Request& request) {
  if (candidate == study.contest.usual() || request.dynamic_memory > study.dynamic_memory) {
    return start.launch(request);
  }
  return start.with(study.contest.candidates()[candidate].fit).launch(request);
}

}  // namespace

void Trials::open(Lesson& lesson, std::unique_ptr<Study> study, Clock::time_point now) {
  if (lesson.state != (study->is_check() ? Lesson::State::Settled : Lesson::State::Parked)) return;
  if (open_.size() == most_open) {
    Lesson& stalest =
        **std::ranges::min_element(open_, {}, [](const Lesson* a) { return a->study->last_asked; });
    if (now - stalest.study->last_asked < 1s) {
      lesson.look_ups_to_open = look_ups_to_reopen;
      lesson.schedule.plan_after(look_ups_to_reopen);
      return;
    }
    close(stalest, SetAsideReason::Unfinished, now);
  }
  if (!study->is_check()) {
    allowance_ = std::max(allowance_, full_allowance);
    last_search_ = now;
  }
  if (!began_at_) began_at_ = now;
  if (lesson.first_opened_at == Clock::time_point{}) lesson.first_opened_at = now;
  take_savings(lesson);
  study->traced_us_before = load_for(lesson).time_us;
  study->serial = ++studies_;
  study->last_useful_launch = traced_launches_;
  study->first_asked = study->last_asked = study->last_unpaused = last_gain_ = now;
  study->recall(lesson.progress);
  lesson.study = std::move(study);
  lesson.state = Lesson::State::Open;
  open_.push_back(&lesson);
}

Launch Trials::best(const Lesson& lesson, const Answer& start, const Request& request) {
  const Study& study = *lesson.study;
  return launch_of(study, study.is_check() ? Contest::incumbent : study.contest.best(), start,
                   request);
}

Launch Trials::hand_out(Lesson& lesson, const Answer& start, const Request& request,
                        std::thread::id thread, Clock::time_point now) {
  Study& study = *lesson.study;
  if (request.dynamic_memory > study.dynamic_memory) return start.launch(request);
  study.last_asked = now;
  if (study.look_ups++ == 0) study.first_asked = now;
  const std::size_t candidate = choose(lesson, thread);
  const Launch launch = launch_of(study, candidate, start, request);
  const auto items = static_cast<float>(std::max<std::int64_t>(1, items_of(request.size)));
  ledger_.issue(lesson.kernel(), {thread, &lesson, candidate, launch, std::log(items)});
  if (study.launched[candidate].block_x == 0) study.launched[candidate] = launch;
  // A block that cannot cover this problem has given way to the occupancy size.
  if (candidate != study.contest.usual() && launch.origin != Origin::Trial) {
    ledger_.unused(lesson.kernel(), lesson, thread)->launches = 1;
    if (study.method != Study::Method::Turns) study.miss(candidate);
  }
  return launch;
}

std::size_t Trials::choose(Lesson& lesson, std::thread::id thread) {
  Study& study = *lesson.study;
  if (const Ticket* const unused = ledger_.unused(lesson.kernel(), lesson, thread)) {
    return unused->candidate;
  }
  if (!ledger_.knows(lesson.kernel(), lesson, thread) || !may_try(lesson))
    return study.contest.best();
  if (study.method == Study::Method::Turns) return take_turn(lesson);
  if (study.method == Study::Method::Batches) return study.batches.next(study.contest);
  return study.overlaps > overlaps_to_pause ? study.contest.best() : study.contest.next();
}

bool Trials::may_try(Lesson& lesson) {
  Study& study = *lesson.study;
  if (study.credited_launches == 0 || study.method == Study::Method::Undecided || is_paused(study))
    return false;
  if (study.is_check() || !budget_.is_limited()) return true;
  if (study.timed_launches < launches_to_weigh) return false;
  if (study.is_a_safeguard() || study.batches.is_under_way()) return true;
  // A trial is reckoned to risk as much time again as it should take.
  const bool takes_turns = study.method == Study::Method::Turns;
  double risk_us = study.mean_us();
  if (takes_turns) risk_us *= Turns::least_launches;
  if (study.method == Study::Method::Batches) risk_us *= Batches::launches / study.overlap;
  const int in_flight = takes_turns ? 0 : study.contest.awaited_trials();
  const double reserve_us = TimeBudget::kept_for_costlier_us(share_of(lesson));
  if (budget_.can_bear(reserve_us + risk_us * (in_flight + 1))) return true;
  if (in_flight == 0) study.unaffordable_us = reserve_us + risk_us;
  return false;
}

TraceTotals::Load Trials::load_for(const Lesson& lesson) const {
  return totals_.load(lesson.subject.plan->gpu->ordinal);
}

/// Its part of the time that has been traced on its GPU since it opened.
double Trials::share_of(const Lesson& lesson) const {
  const Study& study = *lesson.study;
  if (study.timed_us == 0) return 0;
  return study.timed_us / (load_for(lesson).time_us - study.traced_us_before);
}

std::optional<Trials::Review> Trials::begin_review(Lesson& lesson) {
  Study* const study = lesson.study.get();
  if (study == nullptr || !study->contest.needs_review()) return std::nullopt;
  if (budget_.is_limited() && !study->is_check()) {
    // Every launch pays for the tracing, so a gain must be worth something to the whole job.
    constexpr double least_gain_of_the_job = 0.001;
    study->contest.set_indifference(least_gain_of_the_job / std::max(0.02, share_of(lesson)));
  }
  return Review{&lesson, study->serial, study->contest.copy_for_review()};
}

void Trials::end_review(Review review) {
  Study* const study = review.lesson->study.get();
  if (study == nullptr || study->serial != review.study) return;
  study->contest.adopt(std::move(review.contest));
  const double lost_us = study->contest.time_lost();
  lost_in_trials_us_ += lost_us - std::exchange(study->lost_us, lost_us);
}

void Trials::close_finished(Clock::time_point now) {
  for (Lesson* lesson : std::vector{open_}) {
    if (const std::optional<SetAsideReason> reason = reason_to_stop(*lesson))
      close(*lesson, *reason, now);
  }
}

Clock::duration Trials::tolerable_delay(Clock::time_point now) const {
  // The next search may open at any moment, and its first times matter most.
  if (!needs_timing()) return {};
  Clock::duration least = Clock::duration::max();
  for (const Lesson* lesson : open_) {
    const Study& study = *lesson->study;
    const Clock::duration pace = (now - study.first_asked) / (study.look_ups + 1);
    // The longer a search has run, the less its next few launches matter.
    const std::int64_t launches =
        std::max<std::int64_t>(study.is_crowded() ? 16 : 1, study.timed_launches / 64);
    if (!is_paused(study)) least = std::min(least, pace * launches);
  }
  return least;
}

std::optional<SetAsideReason> Trials::reason_to_stop(Lesson& lesson) const {
  Study& study = *lesson.study;
  if (study.contest.is_over()) return SetAsideReason::Unfinished;
  if (study.credited_launches == 0 &&
      (study.look_ups >= 64 || study.launches_with_other_sizes >= 16))
    return study.launches_with_other_sizes > 0 ? SetAsideReason::OtherSizes
                                               : SetAsideReason::NeverLaunched;

  if (!study.is_check() && !study.is_worth_searching && study.timed_launches >= launches_to_weigh) {
    // All the kernels that are left alone take under a tenth of the time between them.
    const double least_share = std::min(0.01, 0.1 / static_cast<double>(totals_.kernel_count()));
    if (budget_.is_limited() && share_of(lesson) < least_share)
      return SetAsideReason::TooLittleTime;
    study.is_worth_searching = study.timed_launches >= 4 * launches_to_weigh;
  }
  // Checks come and go for ever, so they must not keep a search or one another alive.
  const auto launches_in_vain = static_cast<double>(traced_launches_ - study.last_useful_launch);
  const bool is_in_vain = study.is_check() ? launches_in_vain > full_allowance : allowance_ < 0;
  return is_in_vain && !is_paused(study) ? std::optional{SetAsideReason::Unfinished} : std::nullopt;
}

bool Trials::needs_timing() const {
  return std::ranges::any_of(open_,
                             [this](const Lesson* lesson) { return !is_paused(*lesson->study); });
}

TimeAccount Trials::account(Clock::time_point now) const {
  using Microseconds = std::chrono::duration<double, std::micro>;
  return {Microseconds{now - began_at_.value_or(now)}.count(),
          totals_.overhead_us() + Microseconds{set_up_}.count() + std::max(0.0, lost_in_trials_us_),
          saved_us_ + std::max(0.0, -lost_in_trials_us_)};
}

void Trials::review_budget(Clock::time_point now) {
  const auto [job_us, lost_us, saved_us] = account(now);
  const bool was_paused = !budget_.allows_searches();
  // A faster kernel need not shorten the job by as much, so only half of a saving is spent again.
  budget_.update(job_us, lost_us - saved_us / 2);
  if (was_paused && budget_.allows_searches()) allowance_ = full_allowance;
  for (Lesson* lesson : std::vector{open_}) {
    Study& study = *lesson->study;
    // With a margin, so that it does not stop again at once.
    if (budget_.can_bear(1.25 * study.unaffordable_us)) study.unaffordable_us = 0;
    if (!is_paused(study)) {
      study.last_unpaused = now;
      continue;
    }
    leave_stage(*lesson);
    // A paused search serves its leader with no checks, which must not go on for long.
    if (now - study.last_unpaused > 5s && study.contest.best() != Contest::incumbent)
      close(*lesson, SetAsideReason::OutOfBudget, now);
  }
}

bool Trials::is_waiting_for_budget() const {
  return !budget_.allows_searches() || std::ranges::any_of(open_, [this](const Lesson* lesson) {
    return is_paused(*lesson->study);
  });
}

void Trials::restart(Clock::time_point now) {
  for (Lesson* lesson : open_) {
    lesson->study->contest.defer_all();
    lesson->study->batches = {};
  }
  totals_.interrupt();
  ledger_.clear();
  turns_ = {};
  on_stage_ = nullptr;
  recent_ = std::vector<LaunchRecord>{};
  allowance_ = full_allowance;
  last_gain_ = now;
}

void Trials::close_all(Clock::time_point now) {
  while (!open_.empty()) {
    Lesson& lesson = *open_.back();
    close(lesson,
          is_paused(*lesson.study) ? SetAsideReason::OutOfBudget : SetAsideReason::Unfinished, now);
  }
}

void Trials::start_over(Clock::time_point now) {
  for (Lesson* lesson : std::vector{open_}) {
    close(*lesson, SetAsideReason::Unfinished, now);
    lesson->look_ups_to_open = 0;
  }
}

void Trials::close(Lesson& lesson, SetAsideReason reason, Clock::time_point now) {
  const std::unique_ptr<Study> study = std::move(lesson.study);
  leave_stage(lesson);
  ledger_.forget(lesson.kernel(), lesson);
  std::erase(open_, &lesson);
  lesson.is_crowded = study->is_crowded();
  if (study->timed_launches > 0) lesson.mean_us = study->mean_us();
  if (study->is_check() ? lesson.end_check(*study, now) : lesson.end_search(*study, reason, now))
    finished_.push_back(&lesson);
}

}  // namespace launchfit::detail
