#include "tuning/src/session.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <deque>
#include <map>

#include "support/clock.hpp"
#include "tuning/measure/race.hpp"
#include "tuning/search/search_run.hpp"
#include "tuning/src/candidates.hpp"
#include "tuning/src/result_text.hpp"

namespace launchfit::detail {
namespace {

constexpr std::size_t most_finalists = 24;
constexpr std::size_t most_outsiders = 8;
constexpr double finalists_within = 1.15;
constexpr int final_rounds_per_round = 4;
constexpr double most_time_for_finals = 0.2;

/// Races each group of candidates against the leader. Their times relative to it can be compared
/// across groups, however the clocks drift in between.
class Session {
 public:
  Session(const Task& task, const Workplace& place, IBench& bench, const SearchStart& start,
          double started)
      : task_(task),
        place_(place),
        examiner_(task, place.target, bench),
        search_(
            start, task.options.search, [&bench] { return bench.seconds(); }, started),
        random_(start.seed) {}

  SessionResult run(const Parameters& first) {
    const Candidate* winner = nullptr;
    try {
      examiner_.prepare();
      search_.reserve(first);
      const auto size = static_cast<std::size_t>(task_.timing.group);
      for (std::vector<Parameters> group{first}; !group.empty(); group = search_.next(size)) {
        try_group(group);
        if (must_stop(seconds_for_finals())) break;
      }
      winner = hold_finals();
    } catch (const DeviceLost&) {
      throw;
    } catch (...) {
      examiner_.put_back();
      throw;
    }
    examiner_.put_back();

    SessionResult result{
        {.checked = !task_.problem.checks.empty(),
         .stop_reason = examiner_.has_lost_device() ? StopReason::DeviceLost : search_.reason()},
        winner == nullptr ? "" : winner->resources};
    for (const Candidate& candidate : candidates_) {
      if (!is_judged(candidate)) continue;
      if (&candidate == winner) result.winner = result.trials.size();
      result.trials.push_back(candidate.trial);
    }
    if (result.winner) result.trials[*result.winner].variant.launch.origin = Origin::Tuned;
    return result;
  }

 private:
  using Field = std::vector<Candidate*>;

  /// False for one whose timing was stopped before it began.
  static bool is_judged(const Candidate& candidate) {
    return candidate.score || candidate.trial.status != TrialStatus::Measured;
  }

  bool must_stop(double reserved_seconds = 0) {
    return examiner_.has_lost_device() || search_.must_stop(reserved_seconds);
  }

  /// The best first, and the default configuration too if it is close enough.
  Field finalists() {
    Field field;
    const auto is_close = [&](double score) {
      return field.empty() || score <= finalists_within * field.front()->score.value_or(0);
    };
    for (const auto& [score, candidate] : ranking_) {
      if (field.size() == most_finalists || !is_close(score)) break;
      if (candidate->score) field.push_back(candidate);
    }
    if (field.empty()) return field;
    Candidate& first = candidates_.front();
    if (first.score && is_close(*first.score) && std::ranges::count(field, &first) == 0)
      field.push_back(&first);
    return field;
  }

  /// Also those that once ran faster than the leader ever did. A busy host only adds time, and
  /// while it sets the pace, a fast candidate looks no better than a crowd of slower ones.
  Field finalists_and_outsiders() {
    Field field = finalists();
    Field outsiders;
    for (Candidate& candidate : candidates_) {
      if (candidate.score && candidate.fastest_us < field.front()->fastest_us &&
          std::ranges::count(field, &candidate) == 0) {
        outsiders.push_back(&candidate);
      }
    }
    std::ranges::stable_sort(outsiders, {}, &Candidate::fastest_us);
    outsiders.resize(std::min(outsiders.size(), most_outsiders));
    field.insert(field.end(), outsiders.begin(), outsiders.end());
    return field;
  }

  double seconds_for_finals() {
    const auto& budget = task_.options.search.stop.time;
    if (!budget) return 0;
    double round_seconds = 0;
    for (const Candidate* candidate : finalists()) round_seconds += candidate->batch_seconds;
    return std::min(round_seconds * task_.timing.rounds * final_rounds_per_round,
                    most_time_for_finals * budget->count());
  }

  std::vector<Lane> race(const Field& field, bool is_final, const std::function<bool()>& is_over) {
    const int rounds = task_.timing.rounds * (is_final ? final_rounds_per_round : 1);
    const auto measure = [&](std::size_t lane) { return examiner_.time(*field[lane]); };
    return run_race({field.size(), rounds, measure, is_over, is_final, task_.timing.statistic},
                    random_);
  }

  void note(Candidate& candidate, const Lane& lane) const {
    Trial& trial = candidate.trial;
    trial.status = lane.is_dropped ? TrialStatus::Dropped : TrialStatus::Measured;
    trial.time_us = reduce(lane.times, task_.timing.statistic);
    trial.spread = spread_of(lane.times);
    trial.rounds = static_cast<int>(lane.times.size());
  }

  void report(std::string_view stage, const Candidate& candidate) const {
    if (!task_.logs_trials) return;
    place_.log.report(fmt::format("{}: {} {}", task_.title(), stage, describe(candidate.trial)));
  }

  void try_group(const std::vector<Parameters>& group) {
    if (task_.problem.prepare) task_.problem.prepare(group);
    const std::size_t first_new = candidates_.size();
    const double reserved = seconds_for_finals();
    Field field;
    if (leader_ != nullptr) field.push_back(leader_);
    for (const Parameters& parameters : group) {
      if (!candidates_.empty() && must_stop(reserved)) break;
      Candidate& candidate = candidates_.emplace_back(Candidate{{{parameters}}});
      if (examiner_.admit(candidate, [&] { return must_stop(reserved); }))
        field.push_back(&candidate);
    }
    if (!field.empty() && field.back() != leader_) {
      // However late it is, one candidate gets a time, so that there is a best so far.
      bool may_stop = leader_ != nullptr;
      const auto is_over = [&] {
        return std::exchange(may_stop, true) ? must_stop(reserved) : examiner_.has_lost_device();
      };
      score(field, race(field, /*is_final=*/false, is_over));
    }
    for (std::size_t i = first_new; i < candidates_.size(); ++i) {
      const Candidate& candidate = candidates_[i];
      if (!is_judged(candidate)) continue;
      report("trial", candidate);
      if (place_.witness) place_.witness(candidate.trial, candidate.score);
      search_.record({candidate.trial.variant.parameters, candidate.score},
                     candidate.trial.time_us);
    }
  }

  void score(const Field& field, const std::vector<Lane>& lanes) {
    const Statistic statistic = task_.timing.statistic;
    const auto has_times = [](const Lane& lane) { return !lane.has_failed && !lane.times.empty(); };
    const auto anchor = std::ranges::find_if(lanes, has_times);
    if (anchor != lanes.end()) {
      const double scale = field[static_cast<std::size_t>(anchor - lanes.begin())]->score.value_or(
          reduce(anchor->times, statistic));
      for (std::size_t i = 0; i < field.size(); ++i) {
        if (field[i] == leader_ || !has_times(lanes[i])) continue;
        note(*field[i], lanes[i]);
        const double score = scale * ratio_of(lanes[i], *anchor, statistic).value_or(1);
        field[i]->score = score;
        ranking_.emplace(score, field[i]);
      }
    }
    const Field best = finalists();
    leader_ = best.empty() ? nullptr : best.front();
  }

  /// Finalists are checked again first: what is right only the first time, or by luck, is wrong.
  Field rechecked_finalists() {
    Field passed;
    for (Field field = finalists_and_outsiders(); field != passed;
         field = finalists_and_outsiders()) {
      for (Candidate* candidate : field) {
        if (must_stop()) return finalists();
        if (std::ranges::count(passed, candidate) == 0 && !examiner_.check(*candidate))
          report("final", *candidate);
      }
      passed = field;
    }
    return passed;
  }

  const Candidate* hold_finals() {
    Field field = rechecked_finalists();
    const SpaceModel& model = task_.space.model();
    // This order settles ties: the default configuration, and then that of the lists of values.
    std::ranges::sort(field, {}, [&](const Candidate* candidate) {
      return std::pair{candidate != &candidates_.front(),
                       model.point_of(candidate->trial.variant.parameters)};
    });
    const bool has_incumbent = !field.empty() && field.front() == &candidates_.front();
    const std::vector<Lane> lanes = race(field, /*is_final=*/true, [&] { return must_stop(); });

    // Finals that were cut short know less than the search did.
    const bool are_valid = std::ranges::all_of(lanes, [&](const Lane& lane) {
      return lane.has_failed || lane.is_dropped ||
             std::ssize(lane.times) >= std::min(task_.timing.rounds, 2);
    });
    for (std::size_t i = 0; i < field.size() && are_valid; ++i) {
      if (!lanes[i].has_failed) note(*field[i], lanes[i]);
      report("final", *field[i]);
    }
    const std::optional<std::size_t> winner =
        pick_winner(lanes, task_.timing.statistic, has_incumbent);
    if (are_valid && winner) return field[*winner];
    field = finalists();
    return field.empty() ? nullptr : field.front();
  }

  const Task& task_;
  const Workplace& place_;
  Examiner examiner_;
  SearchRun search_;
  Random random_;
  std::deque<Candidate> candidates_;
  std::multimap<double, Candidate*> ranking_;  ///< Also of those that have since lost their score.
  Candidate* leader_ = nullptr;
};

TuningResult pinned_result(const Task& task, const Target& target, const Parameters& only) {
  Trial trial = sized_candidate(task, target, only).trial;
  if (trial.status == TrialStatus::Illegal) {
    throw ArgumentError(fmt::format("{}: the pins leave only {}, and {}; change them", task.title(),
                                    only.text(), trial.message));
  }
  trial.status = TrialStatus::Pinned;
  trial.variant.launch.origin = Origin::Pinned;
  return {.trials = {trial}, .winner = 0, .stop_reason = StopReason::Pinned};
}

}  // namespace

SessionResult run_session(const Task& task, const Workplace& place,
                          const std::vector<History>& hints) {
  const double preparing_since = steady_seconds();
  const Parameters first = task.first_choices(1).front();
  if (task.is_fully_pinned()) return {pinned_result(task, place.target, first)};
  if (place.lab.is_capturing(task.problem.stream)) {
    throw ArgumentError(task.title() +
                        " cannot be tuned while its stream is capturing a graph; tune before that");
  }
  SearchStart start{task.space, task.options.search.seed, task.options.search.history};
  start.history.insert(start.history.end(), hints.begin(), hints.end());

  const std::unique_ptr<IBench> bench = place.lab.open(place.target, task.problem, task.timing);
  const double started = bench->seconds() - (steady_seconds() - preparing_since);
  SessionResult result = Session{task, place, *bench, start, started}.run(first);
  result.seconds = bench->seconds() - started;
  if (task.logs_trials) place.log.report(fmt::format("{}: {}", task.title(), result.summary()));
  return result;
}

}  // namespace launchfit::detail
