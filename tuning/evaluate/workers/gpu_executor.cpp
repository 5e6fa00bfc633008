#include "tuning/evaluate/workers/gpu_executor.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "profiles/src/variants.hpp"
#include "support/clock.hpp"
#include "tuning/engine/race.hpp"
#include "tuning/evaluate/backend.hpp"
#include "tuning/jit/compile_inputs.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int rounds_in_a_race = 6;

/// A slow launch is not repeated at all if it is this far behind.
constexpr double far_behind = 4;

Round first_round_of(const LoadedConfiguration& loaded) {
  Round round;
  for (const auto& candidate : loaded.sizes) round.push_back({candidate->first_us()});
  return round;
}

double total_us(const Round& round) {
  double total = 0;
  for (const Consumption& used : round) total += used.time_us;
  return total;
}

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

GpuExecutor::GpuExecutor(const Setup& setup, std::function<void(Step)> announce)
    : announce_(std::move(announce)),
      instances_(instances_of(parse_problem(setup.text, setup.file, Reading::Whole), setup.sizes)),
      ordinal_(setup.ordinal),
      scope_(CudaDriver::get(), CudaDriver::get().devices.at(static_cast<std::size_t>(ordinal_))),
      sampler_({{setup.objective}, instances_.front(), default_}, instances_, ordinal_,
               [this] { announce_({position_}); }) {
  const auto on_command = [this](bool is_running) {
    const auto work =
        instances_.front().problem().script ? Step::Work::Verify : Step::Work::Command;
    announce_({position_, is_running ? work : Step::Work::Candidate});
  };
  for (const Instance& instance : instances_)
    problems_.emplace_back(queue_, instance, setup.checks_outputs, on_command);
  if (setup.flushes_l2)
    flush_ = queue_.allocate(2 * static_cast<std::size_t>(device_.l2_bytes), "flushing L2");
}

bool GpuExecutor::runs_commands() const {
  const Problem& problem = instances_.front().problem();
  return problem.script || std::ranges::any_of(problem.arguments, [](const Argument& argument) {
           return !argument.command.empty();
         });
}

std::string GpuExecutor::label_of(const SizedProblem& problem) const {
  return problems_.size() == 1 ? "" : "at the size " + size_text(problem.instance.size()) + ", ";
}

void GpuExecutor::prepare(const MeasureRequest& request) {
  if (std::exchange(is_prepared_, true)) return;
  for (SizedProblem& problem : problems_) {
    problem.arrays.start_inspecting(request.inspector);
    if (!request.reference.cubin.empty()) run_reference(request.reference, problem);
  }
}

void GpuExecutor::run_reference(const CompiledKernel& kernel, SizedProblem& problem) {
  const Problem& file = problem.instance.problem();
  std::optional<std::string> fault;
  try {
    announce_({0, Step::Work::Reference});
    LoadedCandidate reference{kernel, problem.arrays, {}};
    fault = reference.bind(problem.instance, file.reference.value_or(Program{}), default_, target_)
                .fault;
    if (!fault) reference.run_once();
    problem.arrays.keep_as_reference();
  } catch (const DeviceError& error) {
    fault = error.what();
  }
  if (fault) {
    throw InputError(
        fmt::format("{}: {}the reference kernel cannot be used: {}; correct it, or its launch",
                    file.file.string(), label_of(problem), *fault));
  }
}

MeasureResult GpuExecutor::measure(const MeasureRequest& request) {
  const double started = steady_seconds();
  prepare(request);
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
  result.checks = problems_.front().checker.checks();
  result.seconds = steady_seconds() - started;
  return result;
}

GpuExecutor::Admitted GpuExecutor::admit(const RequestedCandidate& candidate,
                                         std::vector<std::string>& notices) {
  Admitted admitted{{space_.model().parameters_of(candidate.point)}};
  for (SizedProblem& problem : problems_) {
    try {
      admit_at(problem, candidate, admitted, notices);
    } catch (const DeviceError& error) {
      const std::vector<KernelCall>& calls = problem.instance.problem().program.calls;
      const bool lacks_cooperation = candidate.kernel.uses_grid_group &&
                                     !std::ranges::all_of(calls, &KernelCall::is_cooperative);
      throw DeviceError(label_of(problem) + error.what() +
                        (lacks_cooperation
                             ? "; a kernel that synchronises its grid needs \"cooperative: true\""
                             : ""));
    }
    if (admitted.result.outcome == TrialOutcome::Measured) continue;
    admitted.result.message.insert(0, label_of(problem));
    return {.result = admitted.result};
  }
  return admitted;
}

void GpuExecutor::admit_at(SizedProblem& problem, const RequestedCandidate& candidate,
                           Admitted& admitted, std::vector<std::string>& notices) {
  announce_({position_});
  auto& [configuration, result] = admitted;
  const auto loaded = std::make_shared<LoadedCandidate>(candidate.kernel, problem.arrays, flush_);
  const FittedLaunch fitted = loaded->bind(problem.instance, problem.instance.problem().program,
                                           configuration.parameters, target_);
  if (fitted.fault) {
    result = {TrialOutcome::Illegal, *fitted.fault};
    return;
  }
  const auto run_once = [this, loaded] {
    announce_({position_});
    loaded->run_once();
  };
  const double since = steady_seconds();
  problem.checker.set_types(configuration.parameters);
  const OutputVerdict verdict = problem.checker.judge(run_once, candidate.is_default, notices);
  result.error = std::max(result.error, verdict.error.value_or(-1));
  result.resources = fitted.resources;
  result.check_s += steady_seconds() - since;
  if (verdict.fault) {
    result.outcome = TrialOutcome::Wrong;
    result.message = *verdict.fault;
    result.is_surely_wrong = verdict.misses_reference;
    return;
  }
  loaded->prepare_timing(notices);
  configuration.sizes.push_back(loaded);
}

void GpuExecutor::check_after_timing(const LoadedConfiguration& loaded, CandidateResult& result) {
  for (std::size_t size = 0; size < problems_.size(); ++size) {
    const double since = steady_seconds();
    problems_[size].checker.set_types(loaded.parameters);
    const std::optional<std::string> fault = problems_[size].checker.fault_after([&] {
      announce_({position_});
      loaded.sizes[size]->run_batch();
    });
    loaded.sizes[size]->restore();
    result.check_s += steady_seconds() - since;
    if (!fault) continue;
    result.outcome = TrialOutcome::Wrong;
    result.message = label_of(problems_[size]) + wrong_after_timing + *fault;
    result.is_surely_wrong = true;
  }
}

Round GpuExecutor::time_once(const LoadedConfiguration& loaded) {
  Round round;
  for (const auto& candidate : loaded.sizes) {
    round.push_back({throttle_.sample([&] {
      announce_({position_});
      return candidate->time_us();
    })});
  }
  return round;
}

void GpuExecutor::race(const MeasureRequest& request, double ends_at, MeasureResult& result) {
  std::vector<const LoadedConfiguration*> racing;
  std::vector<double> first_us;
  for (const RequestedCandidate& candidate : request.candidates) {
    racing.push_back(&admitted_[candidate.point].loaded);
    first_us.push_back(total_us(first_round_of(*racing.back())));
  }
  const double fastest_us = std::ranges::min(first_us);
  const auto is_timed = [&](std::size_t i) {
    return i == 0 || first_us[i] <= std::max(slow_launch_us, far_behind * fastest_us);
  };
  const bool is_for_energy = request.is_final && sampler_.needs_energy();
  std::vector<std::vector<Round>> taken(racing.size());
  std::size_t samples = 0;
  const auto measure = [&](std::size_t i) -> std::optional<double> {
    ++samples;
    position_ = i;
    Round& round =
        taken[i].emplace_back(is_timed(i) ? time_once(*racing[i]) : first_round_of(*racing[i]));
    if (is_for_energy) sampler_.add_energy(*racing[i], round);
    return sampler_.cost(racing[i]->parameters, round);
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
      run_race({racing.size(), is_for_energy ? energy_rounds_in_the_final : rounds, measure,
                is_over, request.is_final},
               random_);
  for (std::size_t i = 0; i < all.size(); ++i) {
    position_ = i;
    const bool is_estimated = sampler_.needs_energy() && !request.is_final;
    const bool has_energy =
        is_estimated ? sampler_.estimate_energy(*racing[i], taken[i], i == 0) : is_for_energy;
    sampler_.report(racing[i]->parameters, taken[i], has_energy, result.candidates[i]);
    result.candidates[i].is_dropped = all[i].is_dropped && !is_estimated;
    // Outside a final only the last candidate is new. The others have passed this check before.
    if ((request.is_final || i + 1 == all.size()) && is_timed(i))
      check_after_timing(*racing[i], result.candidates[i]);
  }
}

}  // namespace launchfit::detail::inline tuning
