#include "service/learning/online_search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "service/learning/search_thresholds.hpp"

namespace launchfit::detail::inline service {
namespace {

/// One cold sample of the incumbent is dropped besides these.
constexpr int first_samples_of_incumbent = 3;

/// Whether a lead is worthwhile, with so many standard errors to spare.
bool is_clear(const Lead& lead, double errors, double noise) {
  return lead.is_known() && lead.at_least(0, noise) > thresholds::worthwhile &&
         lead.at_least(errors, noise) > 0;
}

}  // namespace

OnlineSearch::OnlineSearch(std::vector<CandidateSize> candidates, Budget budget, unsigned seed)
    : candidates_(std::move(candidates)),
      records_(candidates_.size()),
      budget_(budget),
      random_(seed) {
  const auto favourite = std::ranges::find_if(candidates_, &CandidateSize::is_favourite);
  if (favourite != candidates_.end())
    usual_ = static_cast<std::size_t>(favourite - candidates_.begin());
  best_ = usual_;
  review();
}

void OnlineSearch::recall(std::vector<std::vector<Sample>> runs) {
  earlier_ = {};
  for (std::vector<Sample>& samples : runs) {
    Estimates estimates = estimates_of(samples);
    earlier_.add(std::move(samples), std::move(estimates));
  }
  review();
}

std::size_t OnlineSearch::next() {
  std::size_t candidate = best_;
  if (!queue_.empty()) {
    candidate = queue_.back();
    queue_.pop_back();
    note_asked(candidate);
    if (meanwhile_) meanwhile_->asked.push_back(candidate);
  }
  ++handed_out_;
  return candidate;
}

void OnlineSearch::note_asked(std::size_t candidate) {
  ++asked_;
  ++records_[candidate].awaited;
  records_[candidate].handed_out_at = handed_out_;
}

void OnlineSearch::add(std::size_t candidate, const Timing& timing) {
  ++news_;
  Record& record = records_[candidate];
  record.awaited = std::max(0, record.awaited - 1);
  // The first launch finds cold caches, and may have to load the kernel.
  const bool is_cold = answered_++ == 0;
  // The best known size is also launched without being asked for.
  handed_out_ = std::max(handed_out_, answered_);
  const int most_kept = phase_ == Phase::Search ? budget_.search / 3 : budget_.search;
  if (is_cold || is_over() || record.kept >= most_kept) return;
  ++record.kept;
  samples_.push_back({static_cast<std::uint32_t>(candidate),
                      static_cast<float>(std::log(timing.time)), timing.log_items, timing.excess});
}

void OnlineSearch::discard(std::size_t candidate) {
  Record& record = records_[candidate];
  record.awaited = std::max(0, record.awaited - 1);
  ++record.discarded;
  ++answered_;
  ++news_;
  if (meanwhile_) meanwhile_->discarded.push_back(candidate);
}

void OnlineSearch::defer(std::size_t candidate) {
  Record& record = records_[candidate];
  if (record.awaited > 0) {
    --record.awaited;
    --asked_;
  }
  ++answered_;
  ++news_;
}

void OnlineSearch::defer_all() {
  for (Record& record : records_) asked_ -= std::exchange(record.awaited, 0);
  ++news_;
}

bool OnlineSearch::needs_review() const {
  // A few samples more change little once there are many.
  const std::ptrdiff_t samples = std::ssize(samples_) + recalled_trials_;
  return !is_over() && news_ > samples / (queue_.empty() ? 128 : 32);
}

OnlineSearch OnlineSearch::copy_for_review() {
  OnlineSearch copy = *this;
  meanwhile_.emplace();
  return copy;
}

void OnlineSearch::adopt(OnlineSearch reviewed) {
  reviewed.handed_out_ = handed_out_;
  const Meanwhile meanwhile = std::move(meanwhile_).value_or(Meanwhile{});
  for (const std::size_t candidate : meanwhile.asked) {
    std::vector<std::size_t>& queue = reviewed.queue_;
    const auto wanted = std::ranges::find(std::views::reverse(queue), candidate);
    if (wanted != queue.rend()) queue.erase(std::next(wanted).base());
    reviewed.note_asked(candidate);
  }
  for (const std::size_t candidate : meanwhile.discarded) reviewed.discard(candidate);
  *this = std::move(reviewed);
}

void OnlineSearch::review() {
  news_ = 0;
  if (is_over()) return;
  queue_.clear();
  forget_lost_times();
  const std::vector<Sample> own = samples();
  estimates_ = own_ = estimates_of(own);
  if ((usual_ != incumbent || !earlier_.empty()) && lacks_first_samples()) {
    ask_for_first_samples();
    return;
  }
  if (!earlier_.empty()) {
    const std::vector<Sample> pooled = earlier_.pool_with(own, own_);
    recalled_trials_ = static_cast<int>(
        std::count_if(pooled.begin(), pooled.end() - std::ssize(samples_),
                      [](const Sample& sample) { return sample.candidate != incumbent; }));
    estimates_ = estimates_of(pooled);
  }
  if (phase_ == Phase::Search) review_search();
  if (phase_ == Phase::Confirmation) review_confirmation(own);
}

/// These show the level of this run's work, and whether the favourite is far too slow on it.
bool OnlineSearch::lacks_first_samples() const {
  return (records_[incumbent].kept < first_samples_of_incumbent && is_askable(incumbent)) ||
         (records_[usual_].kept == 0 && is_askable(usual_));
}

/// Work that takes a few distinct values can look steady for several launches. A size that then
/// meets other work would seem far faster or slower than it is.
bool OnlineSearch::has_enough_repeats() const {
  const int enough = std::min(10, budget_.search / 4);
  int repeats = 0;
  for (std::size_t i = 0; i < records_.size(); ++i) repeats += std::max(0, estimates_.count(i) - 1);
  return repeats >= enough || !is_askable(best_);
}

/// A challenger must first meet enough of the rare long launches.
bool OnlineSearch::needs_many_samples() const {
  return budget_.guards_incumbent && estimates_.has_heavy_outliers();
}

void OnlineSearch::ask_for_first_samples() {
  const Record& record = records_[incumbent];
  const int lacking =
      first_samples_of_incumbent + (answered_ == 0 ? 1 : 0) - record.kept - record.awaited;
  if (records_[usual_].kept + records_[usual_].awaited == 0) queue_.push_back(usual_);
  queue_.insert(queue_.end(), static_cast<std::size_t>(std::max(0, lacking)), incumbent);
}

Lead OnlineSearch::lead_of(std::size_t challenger) const {
  Lead lead = earlier_.lead(challenger, incumbent);
  lead.add(own_, challenger, incumbent);
  return lead;
}

/// By this run's samples alone, since the work may have changed.
bool OnlineSearch::has_proved_slower(std::size_t candidate) const {
  Lead lead;
  lead.add(own_, incumbent, candidate);
  return is_clear(lead, thresholds::plausible, estimates_.noise());
}

bool OnlineSearch::favourite_may_stay() const {
  const Lead lead = lead_of(usual_);
  return usual_ != incumbent && candidates_[usual_].has_benefit_of_doubt && lead.is_known() &&
         lead.at_least(0, 0) > 0;
}

double OnlineSearch::gain() const {
  if (best_ == incumbent) return 1;
  if (confirmed_gain_ > 0) return confirmed_gain_;
  return std::exp(
      std::max(0.0, lead_of(best_).at_least(thresholds::plausible, estimates_.noise())));
}

bool OnlineSearch::has_result() const {
  if (is_over()) return estimates_.count(best_) > 0;
  return best_ != usual_ && estimates_.count(best_) > 0;
}

void OnlineSearch::forget_lost_times() {
  constexpr int reordering = 32;
  for (Record& record : records_) {
    if (record.awaited == 0 || answered_ < record.handed_out_at + reordering) continue;
    record.awaited = 0;
    ++record.discarded;
  }
}

void OnlineSearch::review_search() {
  const std::vector<std::size_t> ranked = ranking();
  if (!ranked.empty()) leader_ = ranked.front();
  const auto proven = std::ranges::find_if(ranked, [&](std::size_t candidate) {
    return is_clear(lead_of(candidate), thresholds::beyond_doubt, estimates_.noise()) &&
           !has_proved_slower(candidate);
  });
  best_ = has_proved_slower(usual_) ? incumbent : usual_;
  if (proven != ranked.end() && has_enough_repeats() && !needs_many_samples()) best_ = *proven;
  if (asked_ + recalled_trials_ >= budget_.search ||
      launches_lost() > thresholds::most_launches_lost) {
    if (awaited_trials() == 0) end_search();
    return;
  }

  std::vector<std::size_t> trials = untried(ranked);
  std::vector<std::size_t> again = rivals(ranked);
  if (usual_ != incumbent && best_ == usual_ && samples_lacking(usual_) > 0)
    again.push_back(usual_);
  if (trials.empty() && again.empty() && awaited_trials() == 0) {
    // With nothing in the queue, `next` gives the best known size.
    if (has_enough_repeats()) end_search();
    return;
  }
  std::ranges::shuffle(again, random_);
  // Repeats wait for the untried sizes, unless noise makes one sample of each mean little.
  const bool is_noisy =
      std::ssize(samples_) + recalled_trials_ > 20 && estimates_.noise() > thresholds::noisy;
  trials.insert(is_noisy && trials.size() > 2 ? trials.begin() + 2 : trials.end(), again.begin(),
                again.end());
  ask(trials);
}

/// Puts the incumbent and the best known size among the trials, to show the noise and the drift.
void OnlineSearch::ask(const std::vector<std::size_t>& trials) {
  constexpr int trials_to_an_anchor = 6;
  constexpr int first_anchors = 4;
  int place =
      std::max(asked_, records_[incumbent].kept < first_samples_of_incumbent ? 0 : first_anchors);
  for (; place < first_anchors; ++place) queue_.push_back(incumbent);
  for (const std::size_t trial : trials) {
    if (place % trials_to_an_anchor == 0) {
      queue_.push_back(place++ % (2 * trials_to_an_anchor) == 0 ? incumbent : best_);
    }
    queue_.push_back(trial);
    ++place;
  }
  std::ranges::reverse(queue_);
}

void OnlineSearch::end_search() {
  if (estimates_.count(incumbent) == 0) return;
  if (estimates_.cost(incumbent) - estimates_.cost(leader_) <= thresholds::worthwhile) {
    fall_back();
  } else {
    confirm(leader_);
  }
}

void OnlineSearch::confirm(std::size_t finalist) {
  // Runs that are each too short for a confirmation must still come to an end.
  if (estimates_.count(finalist) - records_[finalist].kept >= 2 * budget_.confirmation) {
    const Lead lead = lead_of(best_);
    finish(is_clear(lead, thresholds::confirmed, estimates_.noise()) ? best_ : incumbent);
    return;
  }
  leader_ = finalist;
  claimed_gain_ = std::max(1e-3, estimates_.cost(incumbent) - estimates_.cost(finalist));
  fresh_from_ = samples_.size();
  phase_ = Phase::Confirmation;
}

/// Is called when the leader has not beaten the incumbent.
void OnlineSearch::fall_back() {
  const bool has_had_its_chance = phase_ == Phase::Confirmation && leader_ == usual_;
  if (!has_had_its_chance && favourite_may_stay()) {
    confirm(usual_);
  } else {
    finish(incumbent);
  }
}

void OnlineSearch::finish(std::size_t winner) {
  best_ = winner;
  phase_ = Phase::Over;
}

void OnlineSearch::review_confirmation(std::span<const Sample> samples) {
  // Enough for a gain of that size to stand out by well over `confirmed` errors.
  const double enough = 80 * std::pow(estimates_.noise() / claimed_gain_, 2);
  const int fewest = needs_many_samples() ? budget_.confirmation : 4;
  const int wanted = static_cast<int>(std::clamp<double>(enough, fewest, budget_.confirmation));
  Estimates fresh = estimates_of(samples.subspan(fresh_from_));
  // A few samples can agree by chance.
  fresh.assume_noise_of_at_least(estimates_.noise());
  const int pairs = std::min(fresh.count(incumbent), fresh.count(leader_));
  const bool is_complete = pairs >= wanted || !is_askable(leader_) || !is_askable(incumbent);
  Lead lead;
  lead.add(fresh, leader_, incumbent);
  const bool is_lenient = leader_ == usual_ && candidates_[usual_].has_benefit_of_doubt;
  const bool may_decide = pairs + 1 >= fewest || (is_complete && pairs >= 3);
  const double errors = is_complete ? thresholds::confirmed : thresholds::beyond_doubt;
  if (may_decide && (is_clear(lead, errors, fresh.noise()) ||
                     (is_complete && is_lenient && lead.at_least(1, fresh.noise()) > 0))) {
    confirmed_gain_ = fresh.time(incumbent) / fresh.time(leader_);
    finish(leader_);
    return;
  }
  if (is_complete) {
    fall_back();
    return;
  }
  for (const std::size_t i : {incumbent, leader_}) {
    const int lacking = wanted - fresh.count(i) - records_[i].awaited;
    queue_.insert(queue_.end(), static_cast<std::size_t>(std::max(0, lacking)), i);
  }
  // Any fixed pattern could fall into step with one in the work.
  std::ranges::shuffle(queue_, random_);
}

/// A client may never launch some sizes as they were given, such as grids above its own limit.
bool OnlineSearch::is_askable(std::size_t candidate) const {
  return records_[candidate].discarded < 3 + 4 * records_[candidate].kept;
}

/// How many more it needs before its time can be trusted.
int OnlineSearch::samples_lacking(std::size_t candidate) const {
  if (!is_askable(candidate)) return 0;
  return (estimates_.noise() > thresholds::noisy ? thresholds::enough_when_noisy : 2) -
         estimates_.count(candidate) - records_[candidate].awaited;
}

int OnlineSearch::awaited_trials() const {
  int awaited = 0;
  for (std::size_t i = 0; i < records_.size(); ++i) awaited += i == best_ ? 0 : records_[i].awaited;
  return awaited;
}

}  // namespace launchfit::detail::inline service
