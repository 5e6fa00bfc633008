#include "tuning/evaluate/workers/sampler.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/clock.hpp"
#include "tuning/engine/race.hpp"
#include "tuning/evaluate/workers/measurements.hpp"

namespace launchfit::detail::inline tuning {

namespace {

constexpr double seconds_in_a_search = 0.25;
constexpr double seconds_in_a_final = 0.55;

// A configuration is assumed to draw at least this share of the least power that has been measured.
constexpr double least_power_at_first = 0.6;
constexpr double least_power = 0.9;
constexpr std::size_t powers_at_first = 5;

Round median_of(std::span<const Round> rounds) {
  Round median(rounds.front().size());
  for (std::size_t size = 0; size < median.size(); ++size) {
    std::vector<double> times;
    for (const Round& round : rounds) times.push_back(round[size].time_us);
    median[size].time_us = reduce(times, Statistic::Median);
  }
  return median;
}

Round at_power(Round round, std::span<const double> watts) {
  for (std::size_t size = 0; size < round.size(); ++size)
    round[size].energy_j = watts[size] * round[size].time_us / 1e6;
  return round;
}

}  // namespace

Sampler::Sampler(Objective objective, std::span<const Instance> instances, int ordinal,
                 std::function<void()> on_progress)
    : objective_(std::move(objective)),
      instances_(instances),
      on_progress_(std::move(on_progress)) {
  try {
    if (objective_.needs_energy()) meter_.emplace(ordinal);
  } catch (const DeviceError& error) {
    throw Error(
        fmt::format("the objective {} needs the GPU's energy: {}. Use a whole GPU of the Volta "
                    "generation or later, or another objective",
                    objective_.name(), error.what()));
  }
}

double Sampler::cost(const Parameters& parameters, const Round& round) const {
  const bool lacks_energy = needs_energy() && round.front().energy_j == 0;
  return geometric_mean(round.size(), [&](std::size_t size) {
    return lacks_energy ? round[size].time_us
                        : objective_.cost(instances_[size], parameters, round[size]);
  });
}

double Sampler::joules(const LoadedCandidate& candidate, double seconds) const {
  constexpr double seconds_between_calls = 0.1;
  double last = 0;
  const auto on_batch = [&] {
    if (steady_seconds() - last < seconds_between_calls) return;
    last = steady_seconds();
    on_progress_();
  };
  return meter_ ? candidate.energy_j(*meter_, seconds, on_batch) : 0;
}

void Sampler::add_energy(const LoadedConfiguration& configuration, Round& round) const {
  for (std::size_t size = 0; size < round.size(); ++size)
    round[size].energy_j = joules(*configuration.sizes[size], seconds_in_a_final);
}

bool Sampler::could_win(const Parameters& parameters, const Round& round) const {
  const double share = powers_.size() < powers_at_first ? least_power_at_first : least_power;
  Powers least = powers_of_leader_;
  for (const auto& [name, powers] : powers_) {
    for (std::size_t size = 0; size < least.size(); ++size)
      least[size] = std::min(least[size], share * powers[size]);
  }
  return cost(parameters, at_power(round, least)) < cost_of_leader_;
}

bool Sampler::estimate_energy(const LoadedConfiguration& configuration, std::vector<Round>& rounds,
                              bool is_leader) {
  const std::string name = configuration.parameters.text();
  const Round median = median_of(rounds);
  if (!powers_.contains(name) && (is_leader || could_win(configuration.parameters, median))) {
    Powers measured;
    for (std::size_t size = 0; size < median.size(); ++size)
      measured.push_back(1e6 * joules(*configuration.sizes[size], seconds_in_a_search) /
                         median[size].time_us);
    powers_[name] = measured;
  }
  const Powers powers = powers_.contains(name) ? powers_[name] : powers_of_leader_;
  for (Round& round : rounds) round = at_power(round, powers);
  if (is_leader) {
    powers_of_leader_ = powers;
    cost_of_leader_ = cost(configuration.parameters, at_power(median, powers));
  }
  return powers_.contains(name);
}

void Sampler::report(const Parameters& parameters, std::span<const Round> rounds,
                     bool has_measured_energy, CandidateResult& result) const {
  for (const Round& round : rounds) {
    if (!objective_.is_time()) result.samples[cost_measurement].push_back(cost(parameters, round));
    for (const auto& [name, member] : {std::pair{time_measurement, &Consumption::time_us},
                                       {energy_measurement, &Consumption::energy_j}}) {
      if (member == &Consumption::energy_j && !has_measured_energy) continue;
      result.samples[name].push_back(geometric_mean(
          round.size(), [&, of = member](std::size_t size) { return round[size].*of; }));
      for (std::size_t size = 0; round.size() > 1 && size < round.size(); ++size)
        result.samples[measurement_at(name, instances_, size)].push_back(round[size].*member);
    }
  }
}

}  // namespace launchfit::detail::inline tuning
