#include "tuning/engine/engine.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"
#include "tuning/engine/race.hpp"

namespace launchfit::detail::inline tuning {
namespace {

Samples samples_of(const TrialRecord& trial, const std::string& objective) {
  return {trial.measurement(objective).samples, trial.is_dropped, trial.has_failed()};
}

bool has_samples(const Samples& samples) { return !samples.has_failed && !samples.values.empty(); }

}  // namespace

Engine::Engine(EngineOptions options, Observer& observer)
    : options_(std::move(options)), observer_(observer) {
  if (!options_.journal.empty()) resume();
  const SearchOptions& search = options_.search;
  search_ = std::make_unique<SearchRun>(SearchStart{options_.space, search.seed, search.history},
                                        search, options_.clock, started_);
  for (const TrialRecord& trial : results_.trials()) tell_search(trial);
}

void Engine::resume() {
  Journal& journal = journal_.emplace(options_.journal, options_.fingerprint);
  for (const std::string& notice : journal.notices()) observer_.warn(notice);
  const auto gets_another_try = [&](const TrialRecord& trial) {
    const auto [launch_s, compile_s] = options_.deadlines;
    return trial.outcome == TrialOutcome::TimedOut &&
           trial.deadline_s < (trial.was_compiling ? compile_s : launch_s);
  };
  std::vector<TrialRecord> earlier = journal.take_earlier();
  if (!earlier.empty()) started_ -= earlier.back().elapsed_s;
  // A problem that sets its own fingerprint may have lost some values.
  std::erase_if(earlier, [&](const TrialRecord& trial) {
    return !results_.is_default(trial.parameters) && !options_.space.contains(trial.parameters);
  });
  bool has_default_failed = false;
  for (const TrialRecord& trial : earlier) {
    if (results_.is_default(trial.parameters))
      has_default_failed = trial.has_failed() && !gets_another_try(trial);
  }
  for (TrialRecord& trial : earlier) {
    if (!trial.checks.empty()) checks_ = trial.checks;
    // Checks against a stand-in count only while the default configuration has no outputs.
    if (!gets_another_try(trial) && (has_default_failed || !trial.is_by_stand_in))
      results_.add(std::move(trial));
  }
  resumed_ = results_.trials().size();
  evidence_.is_default_from_journal = results_.of_default() != nullptr;
  if (resumed_ == 0) return;
  observer_.inform(
      fmt::format("{}: resuming after {} configurations", options_.journal.string(), resumed_));
}

void Engine::run(IEvaluator& evaluator) {
  Observer::Goal goal{resumed_, options_.expected_trials, seconds_left()};
  for (const Axis& axis : options_.space.model().axes) {
    if (axis.count > 1) goal.varying.insert(axis.name);
  }
  observer_.on_start(goal);
  search(evaluator);
  search_->reserve_seconds(0);
  evaluator.end_search();
  hold_finals(evaluator);
}

void Engine::search(IEvaluator& evaluator) {
  if (options_.first && results_.of_default() == nullptr) {
    search_->reserve(*options_.first);
    evaluator.submit({*options_.first}, *this);
  }
  for (bool has_more = true; !has_lost_device_ && (has_more || evaluator.is_busy());) {
    observer_.on_progress(results_);
    if (has_more && evaluator.capacity() > 0) {
      reserve_time_for_finals(evaluator);
      const double since = elapsed_seconds();
      const std::vector<Parameters> group = search_->next(evaluator.capacity());
      const double seconds = elapsed_seconds() - since;
      for (const Parameters& parameters : group)
        search_seconds_[parameters.text()] = seconds / static_cast<double>(group.size());
      has_more = !group.empty();
      if (has_more) evaluator.submit(group, *this);
      continue;
    }
    // However late it is, a first result that is near is worth the wait.
    const bool may_run_late = results_.leader() == nullptr && evaluator.expects_result_soon();
    if (may_run_late ? is_cancelled() : must_stop()) break;
    if (!has_more) replace_straggler(evaluator);
    evaluator.poll(*this);
  }
}

void Engine::replace_straggler(IEvaluator& evaluator) {
  const std::optional<Parameters> slow = evaluator.straggler();
  const std::vector<Parameters> other = slow ? search_->replacement() : std::vector<Parameters>{};
  if (!slow || other.empty()) return;
  evaluator.abandon(*slow);
  evaluator.submit(other, *this);
}

bool Engine::is_unproven(const TrialRecord& trial) const {
  return options_.finals.doubts_earlier_releases && trial.check_s == 0;
}

bool Engine::needs_final() const {
  if (results_.leader() == nullptr || is_disputed()) return false;
  const std::optional<TrialRecord>& verdict = results_.verdict();
  return !verdict || is_unproven(*verdict) ||
         (options_.finals.is_held_in_every_run && finalists_.empty());
}

void Engine::hold_finals(IEvaluator& evaluator) {
  while (evaluator.is_busy() || needs_final()) {
    ignores_budget_ =
        !options_.finals.share_of_budget || (needs_final() && is_unproven(*results_.leader()));
    observer_.on_progress(results_);
    if (ignores_budget_ ? is_cancelled() : must_stop()) break;
    if (evaluator.is_busy()) {
      evaluator.poll(*this);
    } else {
      evaluator.submit_final(next_finalists(), *this);
    }
  }
}

std::vector<Parameters> Engine::next_finalists() const {
  return choose_finalists(results_, evidence_, options_.finals, options_.space.model());
}

void Engine::reserve_time_for_finals(const IEvaluator& evaluator) {
  const auto& budget = options_.search.stop.time;
  const std::optional<double>& share = options_.finals.share_of_budget;
  if (!budget || !share) return;
  search_->reserve_seconds(
      std::min(evaluator.seconds_for_final(next_finalists(), results_), *share * budget->count()));
}

std::optional<double> Engine::seconds_left() const {
  const auto& budget = options_.search.stop.time;
  return budget && !ignores_budget_ ? std::optional{budget->count() - elapsed_seconds()}
                                    : std::nullopt;
}

bool Engine::is_cancelled() { return has_lost_device_ || search_->is_interrupted(); }
bool Engine::must_stop() { return has_lost_device_ || search_->must_stop(); }

StopReason Engine::stop_reason() const {
  return has_lost_device_ ? StopReason::DeviceLost : search_->reason();
}

bool Engine::was_cancelled() const { return has_lost_device_ || was_interrupted(); }

bool Engine::was_cut_short() const {
  return was_cancelled() && !(results_.verdict() && has_whole_verdict_);
}

void Engine::tell_search(const TrialRecord& trial) {
  search_->record(observation_of(trial),
                  trial.score == 0 ? std::nullopt : std::optional{trial.time_us()},
                  trial.is_free());
}

void Engine::record(TrialRecord trial, bool is_in_final) {
  if (trial.has_failed()) {
    trial.measurements.clear();
    trial.score = 0;
  }
  if (trial.outcome == TrialOutcome::TimedOut) {
    const auto [launch_s, compile_s] = options_.deadlines;
    trial.deadline_s = trial.was_compiling ? compile_s : launch_s;
  }
  if (const auto chosen = search_seconds_.extract(trial.parameters.text()))
    trial.search_s = chosen.mapped();
  observer_.on_trial(trial, is_in_final);
  if (results_.find(trial.parameters) == nullptr) tell_search(trial);
  keep(std::move(trial));
}

void Engine::keep(TrialRecord trial) {
  if (!trial.checks.empty() && std::exchange(checks_, trial.checks) == trial.checks &&
      !trial.is_final)
    trial.checks.clear();
  trial.is_by_stand_in =
      has_stand_in() && (!trial.has_failed() || trial.outcome == TrialOutcome::Wrong);
  if (journal_) {
    trial.elapsed_s = elapsed_seconds();
    trial.timestamp = timestamp_now();
    journal_->append(trial);
  }
  results_.add(std::move(trial));
}

void Engine::reduce_samples(TrialRecord& trial) const {
  for (auto& [name, measurement] : trial.measurements) {
    if (!measurement.samples.empty())
      measurement.value = reduce(measurement.samples, options_.statistic);
  }
}

void Engine::record_race(std::vector<TrialRecord> trials) {
  Samples anchor;
  double anchor_score = 0;
  for (TrialRecord& trial : trials) {
    const Samples samples = samples_of(trial, options_.objective);
    if (!has_samples(samples)) {
      if (trial.has_failed()) record(std::move(trial));
      continue;
    }
    const TrialRecord* known = results_.find(trial.parameters);
    if (anchor_score == 0) {
      anchor = samples;
      anchor_score = known != nullptr && known->score > 0
                         ? known->score
                         : reduce(samples.values, options_.statistic);
    }
    if (known == nullptr) {
      reduce_samples(trial);
      trial.score = anchor_score * ratio_of(samples, anchor, options_.statistic).value_or(1);
      record(trial);
      known = results_.find(trial.parameters);
    }
    double& best = evidence_.best_samples.try_emplace(known, samples.values.front()).first->second;
    best = std::min(best, std::ranges::min(samples.values));
  }
}

void Engine::record_final(std::vector<TrialRecord> trials) {
  std::vector<Samples> all;
  for (TrialRecord& trial : trials) {
    reduce_samples(trial);
    all.push_back(samples_of(trial, options_.objective));
    if (trial.has_failed()) record(trial, /*is_in_final=*/true);
    if (has_samples(all.back())) observer_.on_trial(trial, /*is_in_final=*/true);
  }
  const std::optional<std::size_t> winner =
      pick_winner(all, options_.statistic, results_.is_default(trials.front().parameters));
  if (!winner) return;
  TrialRecord verdict = trials[*winner];
  if (const TrialRecord& earlier = *results_.find(verdict.parameters);
      is_unproven(earlier) && verdict.time_us() > 2 * earlier.time_us() + 5) {
    throw InputError(fmt::format(
        "{}: an earlier release recorded {} for {}, which takes {}, so its timed launches did "
        "other work than the checked one; delete the journal to measure again",
        options_.journal.string(), time_text(earlier.time_us()), verdict.parameters.text(),
        time_text(verdict.time_us())));
  }
  finalists_ = std::move(trials);
  has_whole_verdict_ = !was_cancelled();
  verdict.is_final = true;
  verdict.score = results_.find(verdict.parameters)->score;
  verdict.default_us = default_time_us();
  keep(std::move(verdict));
}

double Engine::default_time_us() const {
  for (const TrialRecord& trial : finalists_) {
    if (results_.is_default(trial.parameters) && !trial.has_failed()) return trial.time_us();
  }
  return results_.of_default() == nullptr ? 0 : results_.of_default()->time_us();
}

/// A run may find that an input is written, and then check that too.
bool Engine::trusts_default() const {
  return options_.trusts_default || has_check_by_default(checks_);
}

OutputChecks Engine::checks() const {
  OutputChecks checks = checks_;
  for (auto& [output, against] : checks) {
    if (against == checked_by_default && has_stand_in()) against = checked_by_stand_in;
  }
  return checks;
}

bool Engine::has_stand_in() const {
  return trusts_default() && results_.of_default() != nullptr &&
         results_.of_default()->has_failed();
}

bool Engine::is_disputed() const {
  const std::size_t agreeing = results_.count(TrialOutcome::Measured);
  const std::size_t wrong = results_.contradictions();
  return trusts_default() && agreeing > 0 &&
         (has_stand_in() ? wrong >= agreeing : wrong > agreeing && !options_.is_part);
}

std::optional<TrialRecord> Engine::best() const {
  if (is_disputed()) return std::nullopt;
  if (results_.verdict() || results_.leader() == nullptr) return results_.verdict();
  TrialRecord leader = *results_.leader();
  leader.default_us = default_time_us();
  return leader;
}

}  // namespace launchfit::detail::inline tuning
