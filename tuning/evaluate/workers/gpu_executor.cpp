#include "tuning/evaluate/workers/gpu_executor.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/text.hpp"
#include "tuning/engine/race.hpp"
#include "tuning/evaluate/backend.hpp"
#include "tuning/jit/compile_inputs.hpp"
#include "tuning/problem/fills.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int rounds_in_a_race = 6;
constexpr int rounds_in_the_final = 16;
constexpr int most_launches_per_batch = 200;
constexpr int most_batches_per_round = 20;

/// A launch this long hardly varies, so it is repeated less, and not at all if it is far behind.
constexpr double slow_launch_us = 50'000;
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
      arrays_(queue_, instance_, setup.checks_outputs) {}

MeasureResult GpuExecutor::measure(const MeasureRequest& request) {
  arrays_.start_inspecting(request.inspector);
  // Finalists are checked again: what was right only once is wrong.
  std::erase_if(loaded_, [&](const auto& held) {
    return request.is_final ||
           std::ranges::count(request.candidates, held.first, &RequestedCandidate::point) == 0;
  });
  MeasureResult result;
  std::vector<LoadedCandidate*> racing;
  for (const RequestedCandidate& candidate : request.candidates) {
    if (!loaded_.contains(candidate.point))
      loaded_[candidate.point] = admit(candidate, racing.size(), result.notices);
    racing.push_back(&loaded_[candidate.point]);
    result.candidates.push_back(racing.back()->result);
  }
  if (std::ranges::all_of(result.candidates, [](const CandidateResult& each) {
        return each.outcome == TrialOutcome::Measured;
      }))
    race(request, racing, result);
  return result;
}

std::optional<std::string> GpuExecutor::load(LoadedCandidate& loaded,
                                             const RequestedCandidate& candidate,
                                             std::vector<std::string>& notices) const {
  const Parameters parameters = space_.model().parameters_of(candidate.point);
  loaded.module = std::make_unique<LoadedModule>(candidate.kernel);
  const FittedGeometry fitted = loaded.module->fit(instance_.geometry(parameters), instance_.size(),
                                                   {*platform_, ordinal_, device_, {}});
  if (fitted.fault) return fitted.fault;
  loaded.launch = fitted.launch;
  loaded.result.resources = fitted.resources;

  const std::vector<Argument>& arguments = instance_.problem().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    const Region region = arrays_.region(i);
    if (argument.memory == Argument::Memory::Value) {
      loaded.arguments.push_back(scalar_bytes(argument, instance_, parameters));
      continue;
    }
    const auto address = std::as_bytes(std::span{&region.start, 1});
    if (argument.is_passed()) loaded.arguments.emplace_back(address.begin(), address.end());
    try {
      if (argument.memory == Argument::Memory::Array ||
          loaded.module->set_variable(argument.name, region.start, region.bytes, queue_.stream()))
        continue;
    } catch (const ArgumentError& error) {
      return error.what();
    }
    notices.push_back(fmt::format(
        "{}: a configuration has no __constant__ variable {}, so nothing is copied there",
        argument.place, in_quotes(argument.name)));
  }
  return std::nullopt;
}

void GpuExecutor::record_batch(LoadedCandidate& loaded) const {
  std::vector<void*> arguments;
  arguments.reserve(loaded.arguments.size());
  for (std::vector<std::byte>& bytes : loaded.arguments) arguments.push_back(bytes.data());
  loaded.batch =
      queue_.record([&] { arrays_.reset_in_place(); },
                    [&] {
                      for (int i = 0; i < loaded.launches_per_batch; ++i)
                        loaded.module->launch(loaded.launch, queue_.stream(), arguments.data());
                    });
}

GpuExecutor::LoadedCandidate GpuExecutor::admit(const RequestedCandidate& candidate,
                                                std::size_t position,
                                                std::vector<std::string>& notices) {
  announce_(position);
  LoadedCandidate loaded;
  if (const auto fault = load(loaded, candidate, notices))
    return {.result = {TrialOutcome::Illegal, *fault}};
  const auto run_once = [&] {
    announce_(position);
    arrays_.reset_outputs();
    record_batch(loaded);
    loaded.first_us = queue_.time_us(loaded.batch);
  };
  const OutputVerdict verdict = arrays_.judge(run_once, candidate.is_default, notices);
  if (verdict.fault) return {.result = {TrialOutcome::Wrong, *verdict.fault}};
  loaded.result.error = verdict.error.value_or(-1);
  if (loaded.first_us > slow_launch_us) return loaded;

  // A first launch is slow, and a second shows how many make a batch.
  const auto wanted = static_cast<int>(std::ceil(batch_us / queue_.time_us(loaded.batch)));
  if (arrays_.has_in_place()) {
    // Fed its own output, a kernel may do other work, or leave its bounds.
    loaded.batches_per_round = std::min(wanted, most_batches_per_round);
  } else if (wanted > 1) {
    loaded.launches_per_batch = std::min(wanted, most_launches_per_batch);
    record_batch(loaded);
    std::ignore = queue_.time_us(loaded.batch);
  }
  return loaded;
}

void GpuExecutor::race(const MeasureRequest& request, const std::vector<LoadedCandidate*>& racing,
                       MeasureResult& result) {
  const double fastest_us = std::ranges::min(racing, {}, &LoadedCandidate::first_us)->first_us;
  const auto time = [&](std::size_t i) -> std::optional<double> {
    const LoadedCandidate& loaded = *racing[i];
    if (loaded.first_us > std::max(slow_launch_us, far_behind * fastest_us) && i != 0)
      return loaded.first_us;
    announce_(i);
    double total_us = 0;
    for (int batch = 0; batch < loaded.batches_per_round; ++batch)
      total_us += queue_.time_us(loaded.batch);
    return total_us / loaded.batches_per_round / loaded.launches_per_batch;
  };
  const int rounds = (request.is_final ? rounds_in_the_final : rounds_in_a_race) /
                     (fastest_us > slow_launch_us ? 3 : 1);
  const std::vector<Samples> all =
      run_race({racing.size(), rounds, time, [] { return false; }, request.is_final}, random_);
  // Only the last candidate is new. The others have passed this check before.
  announce_(racing.size() - 1);
  if (!request.is_final) arrays_.check_for_stray_writes();

  for (std::size_t i = 0; i < all.size(); ++i) {
    result.candidates[i].samples[time_measurement] = all[i].values;
    result.candidates[i].is_dropped = all[i].is_dropped;
  }
}

}  // namespace launchfit::detail::inline tuning
