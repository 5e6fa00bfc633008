#include "service/learning/contest.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail {
namespace {

// Differences of cost, which read as fractions of the time.
constexpr double worthwhile = 0.007;
constexpr double promising = 0.08;
constexpr double hopeless = 0.2;

// Standard errors. The first allows for the choice among many candidates and for repeated looks.
constexpr double beyond_doubt = 4;
constexpr double confirmed = 2.3;
constexpr double plausible = 2;

/// The search stops when its trials have cost this many of the incumbent's launches extra.
constexpr double most_launches_lost = 60;

/// With more noise than this, one sample says little about a size.
constexpr double noisy = promising / 2;
constexpr int enough_when_noisy = 6;

bool are_neighbours(const Position& a, const Position& b) {
  constexpr float step = 1.05F;
  return std::abs(a.block - b.block) < step && std::abs(a.threads - b.threads) < step &&
         std::abs(a.width - b.width) < step;
}

float distance(const Position& a, const Position& b) {
  return std::abs(a.block - b.block) + std::abs(a.threads - b.threads) +
         std::abs(a.width - b.width);
}

bool lies_between(const Position& middle, const Position& a, const Position& b) {
  constexpr float slack = 0.2F;
  return distance(a, middle) + distance(middle, b) < distance(a, b) + slack;
}

/// Whether `challenger` beats the incumbent by enough, with so many standard errors to spare.
bool beats_incumbent(const Estimates& estimates, std::size_t challenger, double errors) {
  if (estimates.count(Contest::incumbent) == 0 || estimates.count(challenger) == 0) return false;
  const double gain = estimates.cost(Contest::incumbent) - estimates.cost(challenger);
  return gain > std::max(worthwhile, errors * estimates.error(challenger, Contest::incumbent));
}

}  // namespace

Contest::Contest(std::vector<CandidateSize> candidates, Budget budget, unsigned seed)
    : candidates_(std::move(candidates)),
      records_(candidates_.size()),
      budget_(budget),
      random_(seed) {
  review();
}

void Contest::recall(std::vector<std::vector<Sample>> runs) {
  earlier_ = {std::move(runs), candidates_.size()};
  review();
}

std::size_t Contest::next() {
  std::size_t candidate = best_;
  if (!queue_.empty()) {
    candidate = queue_.back();
    queue_.pop_back();
    ++asked_;
    ++records_[candidate].awaited;
    records_[candidate].handed_out_at = handed_out_;
  }
  ++handed_out_;
  return candidate;
}

void Contest::add(std::size_t candidate, double time) {
  Record& record = records_[candidate];
  record.awaited = std::max(0, record.awaited - 1);
  // The first launch finds cold caches, and may have to load the kernel.
  const bool is_cold = answered_++ == 0;
  const int most_kept = phase_ == Phase::Search ? budget_.search / 3 : budget_.search;
  if (is_cold || is_over() || record.kept >= most_kept) return;
  ++record.kept;
  samples_.push_back({static_cast<std::uint32_t>(candidate), static_cast<float>(std::log(time))});
}

void Contest::discard(std::size_t candidate) {
  Record& record = records_[candidate];
  record.awaited = std::max(0, record.awaited - 1);
  ++record.discarded;
  ++answered_;
}

void Contest::defer(std::size_t candidate) {
  Record& record = records_[candidate];
  if (record.awaited > 0) {
    --record.awaited;
    --asked_;
  }
  ++answered_;
}

void Contest::defer_all() {
  for (Record& record : records_) asked_ -= std::exchange(record.awaited, 0);
}

void Contest::review() {
  if (is_over()) return;
  queue_.clear();
  forget_lost_times();
  constexpr int samples_to_align = 3;
  if (!earlier_.empty() && records_[incumbent].kept < samples_to_align) return;
  const std::vector<Sample> pooled = earlier_.pooled_with(samples_);
  recalled_trials_ = static_cast<int>(
      std::count_if(pooled.begin(), pooled.end() - std::ssize(samples_),
                    [](const Sample& sample) { return sample.candidate != incumbent; }));
  estimates_ = estimates_of(pooled);
  if (phase_ == Phase::Search) review_search();
  if (phase_ == Phase::Confirmation) review_confirmation();
}

bool Contest::has_result() const {
  if (is_over()) return estimates_.count(best_) > 0;
  return best_ != incumbent;
}

double Contest::time(std::size_t candidate) const { return estimates_.time(candidate); }

Estimates Contest::estimates_of(std::span<const Sample> samples) const {
  Estimates estimates{samples, candidates_.size()};
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    const Handicap& handicap = candidates_[i].handicap;
    if (estimates.count(i) == 0 || handicap.least_us == 0) continue;
    estimates.judge_as(i,
                       std::max<double>(estimates.time(i) + handicap.added_us, handicap.least_us));
  }
  return estimates;
}

void Contest::forget_lost_times() {
  constexpr int reordering = 32;
  for (Record& record : records_) {
    if (record.awaited == 0 || answered_ < record.handed_out_at + reordering) continue;
    record.awaited = 0;
    ++record.discarded;
  }
}

void Contest::review_search() {
  const std::vector<std::size_t> ranked = ranking();
  if (!ranked.empty()) leader_ = ranked.front();
  const auto proven = std::ranges::find_if(ranked, [&](std::size_t candidate) {
    return beats_incumbent(estimates_, candidate, beyond_doubt);
  });
  best_ = proven == ranked.end() ? incumbent : *proven;
  if (asked_ + recalled_trials_ >= budget_.search || launches_lost() > most_launches_lost) {
    if (awaited_trials() == 0) end_search();
    return;
  }

  std::vector<std::size_t> trials = newcomers(ranked);
  std::vector<std::size_t> again = rivals(ranked);
  if (const std::size_t i = reference(); i != incumbent && samples_lacking(i) > 0)
    again.push_back(i);
  if (trials.empty() && again.empty() && awaited_trials() == 0) {
    end_search();
    return;
  }
  std::ranges::shuffle(again, random_);
  // Repeats wait for the newcomers, unless noise makes one sample of each mean little.
  const bool is_noisy = std::ssize(samples_) + recalled_trials_ > 20 && estimates_.noise() > noisy;
  trials.insert(is_noisy && trials.size() > 2 ? trials.begin() + 2 : trials.end(), again.begin(),
                again.end());
  ask(trials);
}

/// Puts the incumbent and the best known size among the trials, to show the noise and the drift.
void Contest::ask(const std::vector<std::size_t>& trials) {
  constexpr int trials_to_an_anchor = 6;
  constexpr int first_anchors = 4;
  int place = std::max(asked_, std::min(answered_, first_anchors));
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

void Contest::end_search() {
  if (estimates_.count(incumbent) == 0) return;
  if (!beats_incumbent(estimates_, leader_, 0)) {
    best_ = incumbent;
    phase_ = Phase::Over;
    return;
  }
  // Runs that are each too short for a confirmation must still come to an end.
  if (estimates_.count(leader_) - records_[leader_].kept >= 2 * budget_.confirmation) {
    phase_ = Phase::Over;
    return;
  }
  claimed_gain_ = estimates_.cost(incumbent) - estimates_.cost(leader_);
  fresh_from_ = samples_.size();
  phase_ = Phase::Confirmation;
}

void Contest::review_confirmation() {
  // Enough for a gain of that size to stand out by well over `confirmed` errors.
  const double enough = 80 * std::pow(estimates_.noise() / claimed_gain_, 2);
  const int wanted = static_cast<int>(std::clamp<double>(enough, 4, budget_.confirmation));
  Estimates fresh = estimates_of(std::span{samples_}.subspan(fresh_from_));
  // A few samples can agree by chance.
  fresh.assume_noise_of_at_least(estimates_.noise());
  const int pairs = std::min(fresh.count(incumbent), fresh.count(leader_));
  const bool is_complete = pairs >= wanted || !is_askable(leader_) || !is_askable(incumbent);
  const bool holds =
      pairs >= 3 && beats_incumbent(fresh, leader_, is_complete ? confirmed : beyond_doubt);
  if (holds || is_complete) {
    best_ = holds ? leader_ : incumbent;
    phase_ = Phase::Over;
    return;
  }
  for (const std::size_t i : {incumbent, leader_}) {
    const int lacking = wanted - fresh.count(i) - records_[i].awaited;
    queue_.insert(queue_.end(), static_cast<std::size_t>(std::max(0, lacking)), i);
  }
  // Any fixed pattern could fall into step with one in the work.
  std::ranges::shuffle(queue_, random_);
}

/// Those with samples, best first. One lucky sample does not outrank many good ones.
std::vector<std::size_t> Contest::ranking() const {
  std::vector<std::size_t> ranked;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (estimates_.count(i) > 0) ranked.push_back(i);
  }
  std::ranges::sort(ranked, {}, [&](std::size_t i) {
    return estimates_.cost(i) + estimates_.noise() / std::sqrt(estimates_.count(i));
  });
  return ranked;
}

std::vector<std::size_t> Contest::newcomers(const std::vector<std::size_t>& ranked) const {
  // Each newcomer needs many samples when they are noisy, so fewer can be afforded.
  const bool is_noisy = estimates_.noise() > noisy;
  const std::ptrdiff_t most_tried = std::min(budget_.search / 3, is_noisy ? 44 : 72);
  const auto is_new = [&](std::size_t i) {
    return i != incumbent && estimates_.count(i) == 0 && records_[i].awaited == 0 &&
           is_askable(i) && !is_beyond_a_loser(i, ranked);
  };
  std::vector<std::size_t> found;
  std::vector<std::pair<double, std::size_t>> near;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (!is_new(i)) continue;
    if (candidates_[i].is_seed) {
      found.push_back(i);
      continue;
    }
    for (std::size_t place = 0; place < std::min<std::size_t>(ranked.size(), 3); ++place) {
      const Position& good = candidates_[ranked[place]].position;
      const bool is_known = !is_noisy || estimates_.count(ranked[place]) >= enough_when_noisy;
      if (!is_known || !are_neighbours(good, candidates_[i].position)) continue;
      if (estimates_.cost(ranked[place]) > estimates_.cost(leader_) + promising) continue;
      near.emplace_back(distance(good, candidates_[i].position) + 0.6 * static_cast<double>(place),
                        i);
      break;
    }
  }
  std::ranges::sort(near);
  const auto awaited = std::ranges::count_if(
      records_, [](const Record& record) { return record.kept == 0 && record.awaited > 0; });
  for (const auto& [remoteness, candidate] : near) {
    if (std::ssize(ranked) + awaited + std::ssize(found) < most_tried) found.push_back(candidate);
  }
  return found;
}

/// Those that could still be worthwhile against the leader, likeliest first, and the leader.
std::vector<std::size_t> Contest::rivals(const std::vector<std::size_t>& ranked) const {
  constexpr std::size_t most_rivals = 16;
  const auto doubt = [&](std::size_t i, int more) {
    return estimates_.noise() / std::sqrt(estimates_.count(i) + records_[i].awaited + more);
  };
  std::vector<std::pair<double, std::size_t>> hopes;
  for (const std::size_t i : ranked) {
    for (int more = 0; more < 4 && i != leader_ && is_askable(i); ++more) {
      const double error = std::hypot(doubt(i, more), doubt(leader_, 0));
      const double at_best = estimates_.cost(i) - plausible * error;
      if (at_best < estimates_.cost(leader_) - worthwhile) {
        hopes.emplace_back(estimates_.cost(i) - plausible * doubt(i, more), i);
      }
    }
  }
  std::ranges::sort(hopes);
  hopes.resize(std::min(hopes.size(), most_rivals));
  std::vector<std::size_t> again;
  again.reserve(hopes.size() + 1);
  for (const auto& [hope, candidate] : hopes) again.push_back(candidate);

  if (ranked.empty() || !is_askable(leader_)) return again;
  if (!again.empty() || samples_lacking(leader_) > 0) again.push_back(leader_);
  return again;
}

/// Times seldom turn back down along a line from the best size through a much slower one.
bool Contest::is_beyond_a_loser(std::size_t candidate,
                                const std::vector<std::size_t>& ranked) const {
  const Position& here = candidates_[candidate].position;
  return std::ranges::any_of(ranked, [&](std::size_t loser) {
    const double behind = estimates_.cost(loser) - estimates_.cost(leader_);
    return behind > hopeless + estimates_.error(loser, leader_) &&
           lies_between(candidates_[loser].position, candidates_[leader_].position, here);
  });
}

/// A client may never launch some sizes as they were given, such as grids above its own limit.
bool Contest::is_askable(std::size_t candidate) const {
  return records_[candidate].discarded < 3 + 4 * records_[candidate].kept;
}

/// How many more it needs before its time can be trusted.
int Contest::samples_lacking(std::size_t candidate) const {
  if (!is_askable(candidate)) return 0;
  return (estimates_.noise() > noisy ? enough_when_noisy : 2) - estimates_.count(candidate) -
         records_[candidate].awaited;
}

int Contest::awaited_trials() const {
  int awaited = 0;
  for (std::size_t i = 0; i < records_.size(); ++i) awaited += i == best_ ? 0 : records_[i].awaited;
  return awaited;
}

std::size_t Contest::reference() const {
  const auto found = std::ranges::find_if(candidates_, &CandidateSize::is_reference);
  const auto index = static_cast<std::size_t>(found - candidates_.begin());
  return found != candidates_.end() && estimates_.count(index) > 0 ? index : incumbent;
}

double Contest::time_lost() const {
  double lost = 0;
  for (std::size_t i = 0; i < candidates_.size() && estimates_.count(incumbent) > 0; ++i) {
    if (estimates_.count(i) > 0) lost += records_[i].spent * (1 - time(incumbent) / time(i));
  }
  return lost;
}

double Contest::launches_lost() const {
  double lost = 0;
  for (std::size_t i = 0; i < candidates_.size() && estimates_.count(incumbent) > 0; ++i) {
    if (estimates_.count(i) == 0) continue;
    lost += estimates_.count(i) * (time(i) / time(incumbent) - 1);
  }
  return lost;
}

}  // namespace launchfit::detail
