#include "tools/tune/gpu/heats.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/text.hpp"
#include "tuning/jit/kernel_source.hpp"
#include "tuning/measure/bench.hpp"
#include "tuning/measure/race.hpp"
#include "tuning/problem/fills.hpp"

namespace launchfit::tools {
namespace {

using Memory = detail::Argument::Memory;

constexpr int rounds_in_a_heat = 6;
constexpr int rounds_in_the_final = 16;
constexpr int most_launches_per_batch = 200;
constexpr int most_batches_per_round = 20;

/// A launch this long hardly varies, so it is repeated less, and not at all if it is far behind.
constexpr double slow_launch_us = 50'000;
constexpr double far_behind = 4;

}  // namespace

GpuFound find_gpu(int ordinal) {
  const detail::CudaDriver& driver = detail::CudaDriver::get();
  if (ordinal >= std::ssize(driver.devices)) {
    throw InputError(fmt::format("there is no GPU {}; give --device from 0 to {}", ordinal,
                                 driver.devices.size() - 1));
  }
  const detail::DeviceDescription device = detail::describe_without_context(ordinal);
  return {device.key(), detail::architecture_of(device.major, device.minor)};
}

Heats::Heats(const Setup& setup, std::function<void(std::size_t)> announce)
    : announce_(std::move(announce)),
      instance_(std::make_shared<const detail::Problem>(
                    parse_problem(setup.text, setup.file, detail::Reading::Whole)),
                setup.size),
      ordinal_(setup.ordinal),
      scope_(detail::CudaDriver::get(),
             detail::CudaDriver::get().devices.at(static_cast<std::size_t>(ordinal_))),
      arrays_(queue_, instance_, setup.checks_outputs) {}

HeatResult Heats::hold(const Heat& heat) {
  arrays_.start_inspecting(heat.inspector);
  // Finalists are checked again: what was right only once is wrong.
  std::erase_if(runners_, [&](const auto& held) {
    return heat.is_final || std::ranges::count(heat.entrants, held.first, &Entrant::point) == 0;
  });
  HeatResult result;
  std::vector<Runner*> runners;
  for (const Entrant& entrant : heat.entrants) {
    if (!runners_.contains(entrant.point))
      runners_[entrant.point] = admit(entrant, runners.size(), result.notices);
    runners.push_back(&runners_[entrant.point]);
    result.entrants.push_back(runners.back()->result);
  }
  if (std::ranges::all_of(result.entrants,
                          [](const EntrantResult& each) { return each.fate == Fate::Measured; }))
    race(heat, runners, result);
  return result;
}

std::optional<std::string> Heats::load(Runner& runner, const Entrant& entrant,
                                       std::vector<std::string>& notices) const {
  const Parameters parameters = space_.model().parameters_of(entrant.point);
  runner.module = std::make_unique<detail::LoadedModule>(entrant.kernel);
  const detail::FittedGeometry fitted = runner.module->fit(
      instance_.geometry(parameters), instance_.size(), {*platform_, ordinal_, device_, {}});
  if (fitted.fault) return fitted.fault;
  runner.launch = fitted.launch;
  runner.result.resources = fitted.resources;

  const std::vector<detail::Argument>& arguments = instance_.problem().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const detail::Argument& argument = arguments[i];
    const Region region = arrays_.region(i);
    if (argument.memory == Memory::Value) {
      runner.arguments.push_back(scalar_bytes(argument, instance_, parameters));
      continue;
    }
    const auto address = std::as_bytes(std::span{&region.start, 1});
    if (argument.is_passed()) runner.arguments.emplace_back(address.begin(), address.end());
    try {
      if (argument.memory == Memory::Array ||
          runner.module->set_variable(argument.name, region.start, region.bytes, queue_.stream()))
        continue;
    } catch (const ArgumentError& error) {
      return error.what();
    }
    notices.push_back(fmt::format(
        "{}: a configuration has no __constant__ variable {}, so nothing is copied there",
        argument.place, detail::in_quotes(argument.name)));
  }
  return std::nullopt;
}

void Heats::record_batch(Runner& runner) const {
  std::vector<void*> arguments;
  arguments.reserve(runner.arguments.size());
  for (std::vector<std::byte>& bytes : runner.arguments) arguments.push_back(bytes.data());
  runner.batch =
      queue_.record([&] { arrays_.reset_in_place(); },
                    [&] {
                      for (int i = 0; i < runner.launches_per_batch; ++i)
                        runner.module->launch(runner.launch, queue_.stream(), arguments.data());
                    });
}

Heats::Runner Heats::admit(const Entrant& entrant, std::size_t position,
                           std::vector<std::string>& notices) {
  announce_(position);
  Runner runner;
  if (const auto fault = load(runner, entrant, notices)) return {.result = {Fate::Illegal, *fault}};
  const auto run_once = [&] {
    announce_(position);
    arrays_.reset_outputs();
    record_batch(runner);
    runner.first_us = queue_.time_us(runner.batch);
  };
  const OutputVerdict verdict = arrays_.judge(run_once, entrant.is_default, notices);
  if (verdict.fault) return {.result = {Fate::Wrong, *verdict.fault}};
  runner.result.error = verdict.error.value_or(-1);
  if (runner.first_us > slow_launch_us) return runner;

  // A first launch is slow, and a second shows how many make a batch.
  const auto wanted = static_cast<int>(std::ceil(detail::batch_us / queue_.time_us(runner.batch)));
  if (arrays_.has_in_place()) {
    // Fed its own output, a kernel may do other work, or leave its bounds.
    runner.batches_per_round = std::min(wanted, most_batches_per_round);
  } else if (wanted > 1) {
    runner.launches_per_batch = std::min(wanted, most_launches_per_batch);
    record_batch(runner);
    std::ignore = queue_.time_us(runner.batch);
  }
  return runner;
}

void Heats::race(const Heat& heat, const std::vector<Runner*>& runners, HeatResult& result) {
  const double fastest_us = std::ranges::min(runners, {}, &Runner::first_us)->first_us;
  const auto measure = [&](std::size_t lane) -> std::optional<double> {
    const Runner& runner = *runners[lane];
    if (runner.first_us > std::max(slow_launch_us, far_behind * fastest_us) && lane != 0)
      return runner.first_us;
    announce_(lane);
    double total_us = 0;
    for (int i = 0; i < runner.batches_per_round; ++i) total_us += queue_.time_us(runner.batch);
    return total_us / runner.batches_per_round / runner.launches_per_batch;
  };
  const int rounds = (heat.is_final ? rounds_in_the_final : rounds_in_a_heat) /
                     (fastest_us > slow_launch_us ? 3 : 1);
  const std::vector<detail::Lane> lanes = detail::run_race(
      {runners.size(), rounds, measure, [] { return false; }, heat.is_final}, random_);
  // The newcomer of a heat is its last entrant, and the others have been through this before.
  announce_(runners.size() - 1);
  if (!heat.is_final) arrays_.check_for_stray_writes();

  for (std::size_t i = 0; i < lanes.size(); ++i) {
    result.entrants[i].times_us = lanes[i].times;
    result.entrants[i].ratio = ratio_of(lanes[i], lanes[0], Statistic::Median).value_or(1);
  }
  result.winner = pick_winner(lanes, Statistic::Median, heat.has_incumbent).value_or(0);
}

}  // namespace launchfit::tools
