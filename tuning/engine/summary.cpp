#include "tuning/engine/summary.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "tuning/engine/race.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t most_ranked = 10;

RankedTrial ranked(const TrialRecord& trial, const TrialRecord& timed) {
  RankedTrial row{&trial, &timed};
  const std::vector<double>& samples = timed.measurement(time_measurement).samples;
  if (samples.size() > 1) row.spread = spread_of(samples);
  constexpr std::string_view key = "regs=";
  for (const std::string& resources : {trial.resources, timed.resources}) {
    if (resources.starts_with(key))
      row.registers = static_cast<int>(std::strtol(&resources[key.size()], nullptr, 10));
  }
  return row;
}

bool is_number(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  const auto is_hex = [](unsigned char letter) { return std::isxdigit(letter) != 0; };
  return word == "nan" || word == "inf" ||
         (!word.empty() && is_digit(static_cast<unsigned char>(word.front()))) ||
         (std::ranges::all_of(word, is_hex) && std::ranges::any_of(word, is_digit));
}

}  // namespace

std::vector<RankedTrial> top_ten(const TrialList& trials, const std::optional<TrialRecord>& winner,
                                 std::span<const TrialRecord> finalists) {
  std::vector<std::pair<const TrialRecord*, const TrialRecord*>> timed;
  for (const TrialRecord* trial : trials) {
    if (trial->score == 0 || trial->is_twin) continue;
    const auto again = std::ranges::find(finalists, trial->parameters, &TrialRecord::parameters);
    const TrialRecord* const latest =
        again != finalists.end() && again->time_us() > 0 ? &*again : trial;
    timed.emplace_back(trial,
                       winner && trial->parameters == winner->parameters ? &*winner : latest);
  }
  std::ranges::stable_sort(timed, {}, [&](const auto& each) {
    return winner && each.second == &*winner ? 0 : each.second->cost();
  });
  timed.resize(std::min(timed.size(), most_ranked));
  std::vector<RankedTrial> rows;
  rows.reserve(timed.size());
  for (const auto& [trial, latest] : timed) rows.push_back(ranked(*trial, *latest));
  return rows;
}

std::vector<EnergyPoint> energy_points(const TrialList& trials,
                                       const std::optional<TrialRecord>& winner) {
  std::vector<EnergyPoint> points;
  for (const TrialRecord* trial : trials) {
    const TrialRecord& latest =
        winner && winner->parameters == trial->parameters ? *winner : *trial;
    const double energy_j = latest.measurement(energy_measurement).value;
    if (energy_j > 0 && !trial->is_twin) points.push_back({trial, latest.time_us(), energy_j});
  }
  std::ranges::sort(points, {}, [](const EnergyPoint& point) {
    return std::pair{point.time_us, point.energy_j};
  });
  double least = HUGE_VAL;
  for (EnergyPoint& point : points) {
    point.is_on_front = point.energy_j < least;
    least = std::min(least, point.energy_j);
  }
  return points;
}

std::string cause_of(const TrialRecord& failure) {
  std::string_view rest = std::string_view{failure.message}.substr(0, failure.message.find('\n'));
  std::string cause = names_of(failure.outcome).key;
  while (!rest.empty()) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t,;:=()[]<>\"'@"));
    if (!word.empty()) cause.append(" ").append(is_number(word) ? "#" : word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return cause;
}

std::set<std::string> varying_names(const TrialList& trials) {
  std::set<std::string> all;
  std::set<std::string> varying;
  for (const TrialRecord* trial : trials) {
    for (const auto& [name, value] : trial->parameters) {
      const Value* const first = trials.front()->parameters.find(name);
      (first == nullptr || *first != value ? varying : all).insert(name);
    }
  }
  return varying.empty() ? all : varying;
}

std::string text_of(const Parameters& parameters, const std::set<std::string>& names) {
  Parameters shown;
  for (const auto& [name, value] : parameters) {
    if (names.contains(name)) shown.set(name, value);
  }
  return shown.text();
}

Rate rate_of(const ProblemSize& size, double time_us) {
  const auto [x, y, z] = size;
  if (x == unspecified_size) return {1e6 / time_us, "launches/s"};
  return {static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z) / time_us / 1e3,
          "Gitems/s"};
}

}  // namespace launchfit::detail::inline tuning
