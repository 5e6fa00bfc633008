#include "tuning/evaluate/candidate_runner.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/cuda_driver.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr double most_iterations = 1000;
constexpr double most_flushes = 16;

bool reject(Candidate& candidate, TrialOutcome outcome, std::string message) {
  candidate.trial.outcome = outcome;
  candidate.trial.message = std::move(message);
  return false;
}

}  // namespace

Candidate sized_candidate(const Task& task, const Target& target, const Parameters& parameters) {
  const FittedGeometry fitted =
      fit_geometry(task.geometry_of(parameters), task.problem.size, target);
  Candidate candidate{{parameters, fitted.launch},
                      {.parameters = parameters, .resources = fitted.resources}};
  candidate.variant.launch.origin = Origin::Trial;
  if (fitted.fault) reject(candidate, TrialOutcome::Illegal, *fitted.fault);
  return candidate;
}

CandidateRunner::CandidateRunner(const Task& task, const Target& target,
                                 IMeasurementBackend& backend, Supervise supervise)
    : task_(task),
      target_(target),
      backend_(backend),
      supervise_(std::move(supervise)),
      checker_(task.problem, backend) {}

void CandidateRunner::prepare() {
  checker_.prepare([this](const Parameters& parameters) -> LaunchCall {
    const Candidate reference = sized_candidate(task_, target_, parameters);
    if (reference.trial.has_failed()) throw CandidateFailure(reference.trial.message);
    return [this, variant = reference.variant](CUstream_st* stream) {
      task_.problem.launch(variant, stream);
    };
  });
}

void CandidateRunner::put_back() {
  if (!has_lost_device_) checker_.put_back();
}

LaunchCall CandidateRunner::call_of(const Variant& variant) const {
  return [this, &variant](CUstream_st* stream) { task_.problem.launch(variant, stream); };
}

template <typename Step>
bool CandidateRunner::attempt(Candidate& candidate, const Step& step) {
  try {
    return step();
  } catch (const ArgumentError&) {
    throw;
  } catch (const DeviceLost& error) {
    has_lost_device_ = true;
    return reject(candidate, TrialOutcome::Failed,
                  std::string{error.what()}.append(loss_of_device));
  } catch (const std::exception& error) {
    return reject(candidate, TrialOutcome::Failed, error.what());
  }
}

Candidate CandidateRunner::admit(const Parameters& parameters,
                                 const std::function<bool()>& must_stop) {
  Candidate candidate{{parameters}, {parameters}};
  const bool is_legal = attempt(candidate, [&] {
    candidate = sized_candidate(task_, target_, parameters);
    return !candidate.trial.has_failed();
  });
  if (!is_legal || !check(candidate)) return candidate;

  const TimingOptions& timing = task_.timing;
  candidate.iterations = std::max(timing.iterations, 1);
  // A first call shows about how long a batch must be, and each warm-up shows it better.
  int batches = timing.warm_ups + (timing.iterations == 0 ? 1 : 0);
  for (bool is_first = true; batches > 0 && !must_stop(); --batches, is_first = false) {
    const std::optional<double> time_us = time(candidate);
    if (!time_us) break;
    if (timing.iterations != 0) continue;
    const double wanted = std::ceil(batch_us / (*time_us * timing.streams));
    candidate.iterations =
        static_cast<int>(std::min(wanted, timing.flush_l2 ? most_flushes : most_iterations));
    if (is_first && candidate.iterations == 1) --batches;
  }
  return candidate;
}

bool CandidateRunner::check(Candidate& candidate) {
  return attempt(candidate, [&] {
    checker_.reset();
    supervise_(candidate, [&] { backend_.run(call_of(candidate.variant)); });
    const Verdict verdict = checker_.judge();
    std::optional<double>& error = candidate.trial.error;
    if (!task_.problem.checks.empty()) error = std::max(error.value_or(0), verdict.error);
    candidate.trial.checks = checker_.checks();
    const bool was_timed = std::exchange(candidate.is_timed_since_check, false);
    return !verdict.fault || reject(candidate, TrialOutcome::Wrong,
                                    (was_timed ? wrong_after_timing : "") + *verdict.fault);
  });
}

std::optional<double> CandidateRunner::time(Candidate& candidate) {
  std::optional<double> time_us;
  attempt(candidate, [&] {
    candidate.is_timed_since_check = true;
    time_us = throttle_.sample([&] {
      double batch = 0;
      backend_.restore_in_place();
      supervise_(candidate, [&] {
        batch = backend_.time_us(call_of(candidate.variant), candidate.iterations);
      });
      return std::max(batch, shortest_batch_us / candidate.iterations);
    });
    return true;
  });
  return time_us;
}

}  // namespace launchfit::detail::inline tuning
