#include "tuning/src/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/cuda_driver.hpp"

namespace launchfit::detail {
namespace {

constexpr double most_iterations = 1000;
constexpr double most_flushes = 16;

bool reject(Candidate& candidate, TrialStatus status, std::string message) {
  candidate.trial.status = status;
  candidate.trial.message = std::move(message);
  candidate.trial.time_us = candidate.score = std::nullopt;
  return false;
}

}  // namespace

Candidate sized_candidate(const Task& task, const Target& target, Parameters parameters) {
  const FittedGeometry fitted =
      fit_geometry(task.geometry_of(parameters), task.problem.size, target);
  Trial trial{{std::move(parameters), fitted.launch}};
  trial.variant.launch.origin = Origin::Trial;
  if (fitted.fault) {
    trial.status = TrialStatus::Illegal;
    trial.message = *fitted.fault;
  }
  return {std::move(trial), fitted.resources};
}

Examiner::Examiner(const Task& task, const Target& target, IBench& bench)
    : task_(task), target_(target), bench_(bench), checker_(task.problem, bench) {}

void Examiner::prepare() {
  checker_.prepare([this](const Parameters& reference) -> Call {
    const Trial trial = sized_candidate(task_, target_, reference).trial;
    if (trial.status == TrialStatus::Illegal) throw CandidateFailure(trial.message);
    return [this, variant = trial.variant](CUstream_st* stream) {
      task_.problem.launch(variant, stream);
    };
  });
}

void Examiner::put_back() {
  if (!has_lost_device_) checker_.put_back();
}

Call Examiner::call_of(const Variant& variant) const {
  return [this, &variant](CUstream_st* stream) { task_.problem.launch(variant, stream); };
}

template <typename Step>
bool Examiner::attempt(Candidate& candidate, const Step& step) {
  try {
    return step();
  } catch (const ArgumentError&) {
    throw;
  } catch (const DeviceLost& error) {
    has_lost_device_ = true;
    return reject(candidate, TrialStatus::Failed, std::string{error.what()}.append(loss_of_device));
  } catch (const std::exception& error) {
    return reject(candidate, TrialStatus::Failed, error.what());
  }
}

bool Examiner::admit(Candidate& candidate, const std::function<bool()>& must_stop) {
  const bool is_legal = attempt(candidate, [&] {
    candidate = sized_candidate(task_, target_, candidate.trial.variant.parameters);
    return candidate.trial.status != TrialStatus::Illegal;
  });
  if (!is_legal || !check(candidate)) return false;

  const TimingOptions& timing = task_.timing;
  candidate.iterations = std::max(timing.iterations, 1);
  // A first call shows about how long a batch must be, and each warm-up shows it better.
  int batches = timing.warm_ups + (timing.iterations == 0 ? 1 : 0);
  for (bool is_first = true; batches > 0 && !must_stop(); --batches, is_first = false) {
    const std::optional<double> time_us = time(candidate);
    if (!time_us) return false;
    if (timing.iterations != 0) continue;
    const double wanted = std::ceil(batch_us / (*time_us * timing.streams));
    candidate.iterations =
        static_cast<int>(std::min(wanted, timing.flush_l2 ? most_flushes : most_iterations));
    if (is_first && candidate.iterations == 1) --batches;
  }
  return true;
}

bool Examiner::check(Candidate& candidate) {
  return attempt(candidate, [&] {
    const Verdict verdict = checker_.check(call_of(candidate.trial.variant));
    std::optional<double>& error = candidate.trial.error;
    if (!task_.problem.checks.empty()) error = std::max(error.value_or(0), verdict.error);
    return !verdict.fault || reject(candidate, TrialStatus::Wrong, *verdict.fault);
  });
}

std::optional<double> Examiner::time(Candidate& candidate) {
  std::optional<double> time_us;
  attempt(candidate, [&] {
    const double started = bench_.seconds();
    bench_.restore_in_place();
    time_us = std::max(bench_.time_us(call_of(candidate.trial.variant), candidate.iterations),
                       shortest_batch_us / candidate.iterations);
    candidate.fastest_us = std::min(candidate.fastest_us, *time_us);
    candidate.batch_seconds = bench_.seconds() - started;
    return true;
  });
  return time_us;
}

}  // namespace launchfit::detail
