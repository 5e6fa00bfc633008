#include "tuning/search/search_run.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace launchfit {
namespace detail::inline tuning {
namespace {

constexpr int most_repeats_in_a_row = 10'000;

/// A search of a huge space in which nothing can be launched must still end.
constexpr std::size_t most_free_results = 2000;

/// Noise alone would otherwise keep a search going.
constexpr double least_progress = 0.005;

void check_rules(const StopRules& rules) {
  const auto require = [](bool right, const std::string& rule) {
    if (!right) throw ArgumentError("the stop rule " + rule + ", or left unset");
  };
  require(rules.trials != std::size_t{0}, "trials must be 1 or more");
  require(rules.trials_without_progress != std::size_t{0},
          "trials_without_progress must be 1 or more");
  require(!rules.time || rules.time->count() > 0, "time must be above 0");
  require(rules.target_us.value_or(1) > 0, "target_us must be above 0");
  const double fraction = rules.fraction.value_or(1);
  require(fraction > 0 && fraction <= 1, "fraction must be above 0 and at most 1");
}

}  // namespace

std::size_t trials_in_fraction(double fraction, std::uint64_t count) {
  // 0.07 of 100 is a little over 7 in binary.
  return static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(count) * (1 - 1e-12)));
}

SearchRun::SearchRun(const SearchStart& start, const SearchOptions& options, ReadSeconds clock,
                     double started)
    : space_(start.space),
      rules_(options.stop),
      ranked_(options.ranking.begin(), options.ranking.end()),
      clock_(std::move(clock)),
      started_(started),
      most_trials_(rules_.trials.value_or(std::numeric_limits<std::size_t>::max())) {
  check_rules(rules_);
  if (!rules_.trials && !rules_.time && !rules_.fraction && !rules_.target_us &&
      !rules_.trials_without_progress) {
    most_trials_ = default_trials;
  }
  if (rules_.fraction) {
    const std::optional<std::uint64_t> count = space_.count();
    if (!count) {
      throw ArgumentError(
          "the space is too large to count, so it has no fraction; stop on trials or time");
    }
    if (const std::size_t trials = trials_in_fraction(*rules_.fraction, *count);
        trials < most_trials_) {
      most_trials_ = trials;
      reason_at_most_ = StopReason::Fraction;
    }
  }
  if (options.searcher) searcher_ = options.searcher(start);
  if (!searcher_) throw ArgumentError("the searcher is null; leave it at its default, or make one");
}

std::vector<Parameters> SearchRun::next_ranked(std::size_t most) {
  std::vector<Parameters> fresh;
  for (; !ranked_.empty() && fresh.size() < most && !reason_ && !must_stop(); ranked_.pop_front()) {
    const std::optional<Point> point = space_.model().point_of(ranked_.front());
    if (point && handed_out_.try_emplace(*point).second)
      fresh.push_back(space_.model().parameters_of(*point));
  }
  return fresh;
}

std::vector<Parameters> SearchRun::next(std::size_t most) {
  const std::size_t trials = handed_out_.size() - free_results_;
  if (trials >= most_trials_) end(reason_at_most_);
  most = std::min(most, most_trials_ - std::min(most_trials_, trials));
  if (rules_.trials_without_progress) {
    most = std::min(most, *rules_.trials_without_progress - trials_since_progress_);
  }
  std::vector<Parameters> fresh = next_ranked(most);
  for (int repeats = 0; fresh.empty() && !reason_ && !must_stop(); ++repeats) {
    const std::vector<Parameters> proposals = searcher_->propose(most);
    if (proposals.empty() || repeats == most_repeats_in_a_row) end(StopReason::Exhausted);
    for (const Parameters& proposal : proposals) {
      const std::optional<Point> point = space_.model().point_of(proposal);
      if (!point) {
        throw ArgumentError("the searcher proposed " + proposal.text() +
                            ", which is not in the space; test with Space::contains first");
      }
      if (fresh.size() == most) break;
      const auto [earlier, is_new] = handed_out_.try_emplace(*point);
      if (is_new) fresh.push_back(space_.model().parameters_of(*point));
      if (const auto& result = earlier->second) searcher_->observe({proposal, *result});
    }
  }
  return fresh;
}

std::vector<Parameters> SearchRun::replacement() {
  if (reason_ != reason_at_most_) return {};
  reason_.reset();
  ++most_trials_;
  std::vector<Parameters> fresh = next(1);
  if (!fresh.empty()) end(reason_at_most_);
  return fresh;
}

void SearchRun::reserve(const Parameters& parameters) {
  if (const auto point = space_.model().point_of(parameters)) handed_out_.try_emplace(*point);
}

void SearchRun::record(const Observation& result, std::optional<double> measured_us, bool is_free) {
  if (const auto point = space_.model().point_of(result.parameters)) {
    handed_out_[*point].emplace(result.time_us);
  }
  searcher_->observe(result);
  if (is_free && free_results_ < most_free_results) {
    ++free_results_;
    return;
  }
  ++trials_since_progress_;
  if (result.time_us && (!best_us_ || *result.time_us < *best_us_ * (1 - least_progress))) {
    best_us_ = result.time_us;
    trials_since_progress_ = 0;
  }
  if (measured_us && rules_.target_us && *measured_us <= *rules_.target_us) end(StopReason::Target);
  if (trials_since_progress_ == rules_.trials_without_progress) end(StopReason::NoProgress);
}

bool SearchRun::is_interrupted() {
  if (reason_ != StopReason::Interrupted && rules_.interrupted && rules_.interrupted())
    reason_ = StopReason::Interrupted;
  return reason_ == StopReason::Interrupted;
}

bool SearchRun::must_stop() {
  if (is_interrupted()) return true;
  if (!rules_.time || clock_() - started_ + reserved_seconds_ < rules_.time->count()) return false;
  end(StopReason::Time);
  return true;
}

void SearchRun::end(StopReason reason) {
  if (!reason_) reason_ = reason;
}

}  // namespace detail::inline tuning

const char* to_string(StopReason reason) {
  switch (reason) {
    case StopReason::Exhausted: return "exhausted";
    case StopReason::Trials: return "trials";
    case StopReason::Time: return "time";
    case StopReason::Fraction: return "fraction";
    case StopReason::Target: return "target";
    case StopReason::NoProgress: return "no_progress";
    case StopReason::Interrupted: return "interrupted";
    case StopReason::Pinned: return "pinned";
    case StopReason::DeviceLost: return "device_lost";
  }
  return "unknown";
}

}  // namespace launchfit
