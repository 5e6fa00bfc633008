#include "tuning/evaluate/workers/gpu_executor.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/clock.hpp"
#include "tuning/engine/race.hpp"
#include "tuning/evaluate/backend.hpp"
#include "tuning/jit/compile_inputs.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int rounds_in_a_race = 6;

/// A slow launch is not repeated at all if it is this far behind.
constexpr double far_behind = 4;

}  // namespace

GpuFound find_gpu(int ordinal) {
  const CudaDriver& driver = CudaDriver::get();
  if (ordinal >= std::ssize(driver.devices)) {
    throw InputError(fmt::format("there is no GPU {}; give --device from 0 to {}", ordinal,
                                 driver.devices.size() - 1));
  }
  const DeviceDescription device = describe_without_context(ordinal);
  return {device.key(), architecture_of(device.major, device.minor)};
}

GpuExecutor::GpuExecutor(const Setup& setup, std::function<void(std::size_t)> announce)
    : announce_(std::move(announce)),
      instance_(
          std::make_shared<const Problem>(parse_problem(setup.text, setup.file, Reading::Whole)),
          setup.size),
      ordinal_(setup.ordinal),
      scope_(CudaDriver::get(), CudaDriver::get().devices.at(static_cast<std::size_t>(ordinal_))),
      arrays_(queue_, instance_, setup.checks_outputs) {
  if (setup.flushes_l2)
    flush_ = queue_.allocate(2 * static_cast<std::size_t>(device_.l2_bytes), "flushing L2");
}

MeasureResult GpuExecutor::measure(const MeasureRequest& request) {
  const double started = steady_seconds();
  arrays_.start_inspecting(request.inspector);
  // Finalists are checked again: what was right only once is wrong.
  std::erase_if(admitted_, [&](const auto& held) {
    return request.is_final ||
           std::ranges::count(request.candidates, held.first, &RequestedCandidate::point) == 0;
  });
  MeasureResult result;
  for (const RequestedCandidate& candidate : request.candidates) {
    position_ = result.candidates.size();
    if (!admitted_.contains(candidate.point))
      admitted_[candidate.point] = admit(candidate, result.notices);
    result.candidates.push_back(admitted_[candidate.point].result);
  }
  if (std::ranges::all_of(result.candidates, [](const CandidateResult& each) {
        return each.outcome == TrialOutcome::Measured;
      }))
    race(request, request.seconds > 0 ? started + request.seconds : HUGE_VAL, result);
  if (auto notice = throttle_.take_notice()) result.notices.push_back(*std::move(notice));
  result.checks = checker_.checks();
  result.seconds = steady_seconds() - started;
  return result;
}

GpuExecutor::Admitted GpuExecutor::admit(const RequestedCandidate& candidate,
                                         std::vector<std::string>& notices) {
  announce_(position_);
  const auto loaded = std::make_shared<LoadedCandidate>(candidate.kernel, arrays_, flush_);
  const FittedGeometry fitted =
      loaded->bind(instance_, space_.model().parameters_of(candidate.point),
                   {*platform_, ordinal_, device_, {}});
  if (fitted.fault) return {.result = {TrialOutcome::Illegal, *fitted.fault}};
  const auto run_once = [this, loaded] {
    announce_(position_);
    loaded->run_once();
  };
  const double since = steady_seconds();
  const OutputVerdict verdict = checker_.judge(run_once, candidate.is_default, notices);
  CandidateResult result{.error = verdict.error.value_or(-1),
                         .resources = fitted.resources,
                         .check_s = steady_seconds() - since};
  if (verdict.fault) {
    result.outcome = TrialOutcome::Wrong;
    result.message = *verdict.fault;
    result.is_surely_wrong = verdict.misses_reference;
    return {.result = result};
  }
  loaded->prepare_timing(notices);
  return {loaded, result};
}

void GpuExecutor::check_after_timing(const LoadedCandidate& loaded, CandidateResult& result) {
  const double since = steady_seconds();
  const std::optional<std::string> fault = checker_.fault_after([&] {
    announce_(position_);
    loaded.run_batch();
  });
  loaded.restore();
  result.check_s += steady_seconds() - since;
  if (!fault) return;
  result.outcome = TrialOutcome::Wrong;
  result.message = wrong_after_timing + *fault;
  result.is_surely_wrong = true;
}

void GpuExecutor::race(const MeasureRequest& request, double ends_at, MeasureResult& result) {
  std::vector<const LoadedCandidate*> racing;
  racing.reserve(request.candidates.size());
  for (const RequestedCandidate& candidate : request.candidates)
    racing.push_back(admitted_[candidate.point].loaded.get());
  const double fastest_us = std::ranges::min(racing, {}, &LoadedCandidate::first_us)->first_us();
  const auto is_timed = [&](std::size_t i) {
    return i == 0 || racing[i]->first_us() <= std::max(slow_launch_us, far_behind * fastest_us);
  };
  std::size_t samples = 0;
  const auto time = [&](std::size_t i) -> std::optional<double> {
    ++samples;
    if (!is_timed(i)) return racing[i]->first_us();
    return throttle_.sample([&] {
      announce_(position_ = i);
      return racing[i]->time_us();
    });
  };
  // Time is left for the checks, which take about a round.
  const double started = steady_seconds();
  const auto is_over = [&] {
    if (samples < racing.size()) return false;
    const double spent = steady_seconds() - started;
    return started + spent * (1 + 3.0 * static_cast<double>(racing.size()) /
                                      static_cast<double>(samples)) >
           ends_at;
  };
  const int rounds = (request.is_final ? rounds_in_the_final : rounds_in_a_race) /
                     (fastest_us > slow_launch_us ? 3 : 1);
  const std::vector<Samples> all =
      run_race({racing.size(), rounds, time, is_over, request.is_final}, random_);

  for (std::size_t i = 0; i < all.size(); ++i) {
    result.candidates[i].samples[time_measurement] = all[i].values;
    result.candidates[i].is_dropped = all[i].is_dropped;
    // Outside a final only the last candidate is new. The others have passed this check before.
    position_ = i;
    if ((request.is_final || i + 1 == all.size()) && is_timed(i))
      check_after_timing(*racing[i], result.candidates[i]);
  }
}

}  // namespace launchfit::detail::inline tuning
