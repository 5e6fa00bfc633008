#include "tuning/evaluate/in_process.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::detail::inline tuning {
namespace {

constexpr int final_rounds_per_round = 4;

bool is_fit(const Candidate* candidate) { return !candidate->trial.has_failed(); }

}  // namespace

InProcessEvaluator::InProcessEvaluator(const Task& task, const Target& target,
                                       IMeasurementBackend& backend,
                                       std::optional<FatalDeadlines> deadlines)
    : task_(task),
      target_(target),
      runner_(task, target, backend, std::bind_front(&InProcessEvaluator::supervise, this)),
      deadlines_(std::move(deadlines)) {
  if (deadlines_) watchdog_.emplace();
}

void InProcessEvaluator::run(Engine& engine) {
  engine_ = &engine;
  try {
    runner_.prepare();
    engine.run(*this);
    check_winner();
  } catch (const DeviceLost&) {
    throw;
  } catch (...) {
    runner_.put_back();
    throw;
  }
  runner_.put_back();
}

/// The winner must be right after all its timing. With no time left for a final, it may come from
/// the journal alone, and must still run once.
void InProcessEvaluator::check_winner() {
  for (auto best = engine_->best(); best && !runner_.has_lost_device(); best = engine_->best()) {
    const bool has_run = candidates_.contains(point_of(best->parameters));
    if (!has_run && engine_->is_cancelled()) return;
    prepare({best->parameters});
    Candidate& candidate = admitted(best->parameters);
    if (is_fit(&candidate) && (task_.problem.checks.empty() || runner_.check(candidate))) return;
    report_any_loss_of_device();
    engine_->record(candidate.trial, /*is_in_final=*/true);
  }
}

Point InProcessEvaluator::point_of(const Parameters& parameters) const {
  return task_.space.model().point_of(parameters).value_or(Point{});
}

Launch InProcessEvaluator::sizes_of(const Parameters& parameters) const try {
  const auto found = candidates_.find(point_of(parameters));
  return (found == candidates_.end() ? sized_candidate(task_, target_, parameters) : found->second)
      .variant.launch;
} catch (const std::exception&) {
  return {};
}

void InProcessEvaluator::supervise(const Candidate& candidate, const std::function<void()>& work) {
  if (!deadlines_ || !watchdog_) {
    work();
    return;
  }
  const auto& [seconds, give_up] = *deadlines_;
  watchdog_->watch(seconds.launch_s, work, [&] {
    const std::string message = fmt::format("it was still running after {:g} s", seconds.launch_s);
    engine_->record({candidate.trial.parameters, TrialOutcome::TimedOut, message});
    give_up(*engine_,
            fmt::format("{} timed out, since {}", candidate.trial.parameters.text(), message),
            false);
  });
}

/// Shows the problem those that it has not yet launched.
void InProcessEvaluator::prepare(std::vector<Parameters> group) {
  std::erase_if(group,
                [this](const Parameters& each) { return candidates_.contains(point_of(each)); });
  if (group.empty() || !task_.problem.prepare) return;
  const auto work = [&] { task_.problem.prepare(group); };
  if (!deadlines_ || !watchdog_) {
    work();
    return;
  }
  const FatalDeadlines& deadlines = *deadlines_;
  const double seconds = deadlines.seconds.compile_s * static_cast<double>(group.size());
  watchdog_->watch(seconds, work, [&] {
    deadlines.give_up(
        *engine_,
        fmt::format("{} configurations were still compiling after {:g} s", group.size(), seconds),
        true);
  });
}

void InProcessEvaluator::report_any_loss_of_device() {
  if (runner_.has_lost_device()) engine_->record_loss_of_device();
}

bool InProcessEvaluator::must_stop() {
  report_any_loss_of_device();
  return engine_->must_stop();
}

Candidate& InProcessEvaluator::admitted(const Parameters& parameters) {
  const auto found = candidates_.find(point_of(parameters));
  if (found != candidates_.end()) return found->second;
  Candidate candidate = runner_.admit(parameters, [this] { return must_stop(); });
  return candidates_[point_of(parameters)] = std::move(candidate);
}

/// A trial for each, with samples for those that are fit to be timed.
std::vector<TrialRecord> InProcessEvaluator::race(const Candidates& candidates, bool is_final,
                                                  const std::function<bool()>& is_over) {
  Candidates fit;
  std::ranges::copy_if(candidates, std::back_inserter(fit), is_fit);
  const int rounds = task_.timing.rounds * (is_final ? final_rounds_per_round : 1);
  const auto time = [&](std::size_t i) {
    const double started = engine_->elapsed_seconds();
    const std::optional<double> time_us = runner_.time(*fit[i]);
    fit[i]->batch_seconds = engine_->elapsed_seconds() - started;
    return time_us;
  };
  const std::vector<Samples> all =
      run_race({fit.size(), rounds, time, is_over, is_final, task_.timing.statistic}, random_);
  report_any_loss_of_device();
  if (const auto notice = runner_.take_notice()) engine_->warn(*notice);

  std::vector<TrialRecord> trials;
  for (std::size_t next = 0; const Candidate* candidate : candidates) {
    TrialRecord& trial = trials.emplace_back(candidate->trial);
    if (next == fit.size() || fit[next] != candidate) continue;
    trial.measurements[time_measurement].samples = all[next].values;
    trial.is_dropped = all[next++].is_dropped;
  }
  return trials;
}

void InProcessEvaluator::submit(const std::vector<Parameters>& group, Engine& engine) {
  Candidates candidates;
  if (const TrialRecord* const leader = engine.results().leader()) {
    prepare({leader->parameters});
    candidates.push_back(&admitted(leader->parameters));
  }
  // However late it is, one candidate gets a time, so that there is a best so far.
  bool may_stop = std::ranges::any_of(candidates, is_fit);
  bool has_fit_candidate = false;
  prepare(group);
  for (const Parameters& parameters : group) {
    if (!candidates_.empty() && must_stop()) break;
    has_fit_candidate = is_fit(candidates.emplace_back(&admitted(parameters))) || has_fit_candidate;
  }
  engine.record_race(race(candidates, /*is_final=*/false, [&] {
    return !has_fit_candidate ||
           (std::exchange(may_stop, true) ? must_stop() : runner_.has_lost_device());
  }));
}

void InProcessEvaluator::submit_final(const std::vector<Parameters>& finalists, Engine& engine) {
  prepare(finalists);
  Candidates candidates;
  for (const Parameters& parameters : finalists) {
    if (must_stop()) return;
    // What is right only the first time, or by luck, is wrong.
    Candidate& candidate = *candidates.emplace_back(&admitted(parameters));
    if (is_fit(&candidate) && !std::exchange(candidate.has_been_rechecked, true))
      runner_.check(candidate);
    if (is_fit(&candidate)) continue;
    report_any_loss_of_device();
    engine.record(candidate.trial, /*is_in_final=*/true);
    return;
  }
  std::vector<TrialRecord> trials =
      race(candidates, /*is_final=*/true, [this] { return must_stop(); });
  // A final that was cut short knows less than the search did.
  const bool is_valid = std::ranges::all_of(trials, [this](const TrialRecord& trial) {
    return trial.has_failed() || trial.is_dropped ||
           std::ssize(trial.measurement(time_measurement).samples) >=
               std::min(task_.timing.rounds, 2);
  });
  for (TrialRecord& trial : trials) {
    if (!is_valid) trial.measurements.clear();
  }
  engine.record_final(std::move(trials));
}

double InProcessEvaluator::seconds_for_final(const std::vector<Parameters>& finalists,
                                             const ResultTable& /*results*/) const {
  double round_seconds = 0;
  for (const Parameters& parameters : finalists) {
    const auto found = candidates_.find(point_of(parameters));
    if (found != candidates_.end()) round_seconds += found->second.batch_seconds;
  }
  return round_seconds * task_.timing.rounds * final_rounds_per_round;
}

}  // namespace launchfit::detail::inline tuning
