#pragma once

#include <set>
#include <span>

#include "tuning/engine/trial.hpp"

// What the terminal and the report both say of a tuning's results.

namespace launchfit::detail::inline tuning {

using TrialList = std::vector<const TrialRecord*>;

template <typename Trials>
TrialList list_of(const Trials& trials) {
  TrialList all;
  all.reserve(trials.size());
  for (const TrialRecord& trial : trials) all.push_back(&trial);
  return all;
}

struct RankedTrial {
  const TrialRecord* trial = nullptr;
  const TrialRecord* latest = nullptr;  ///< With its measurements from the final, if it was in one.
  std::optional<double> spread{};
  std::optional<int> registers{};
};

/// The ten best, without twins. The winner of the final comes first. It and any
/// `finalists` have their times from there.
std::vector<RankedTrial> top_ten(const TrialList& trials, const std::optional<TrialRecord>& winner,
                                 std::span<const TrialRecord> finalists = {});

struct EnergyPoint {
  const TrialRecord* trial = nullptr;
  double time_us = 0;
  double energy_j = 0;
  bool is_on_front = false;  ///< Of Pareto: no other is both faster and more frugal.
};

/// Of those whose energy was measured, fastest first.
std::vector<EnergyPoint> energy_points(const TrialList& trials,
                                       const std::optional<TrialRecord>& winner);

/// A message's first line without its numbers and addresses, so that failures with one
/// cause have the same. A CUDA error keeps its name.
std::string cause_of(const TrialRecord& failure);

/// The names of the parameters that differ between the trials, or all of them if none does.
std::set<std::string> varying_names(const TrialList& trials);

/// As `Parameters::text`, for those names alone.
std::string text_of(const Parameters& parameters, const std::set<std::string>& names);

/// In billions of items a second; or, for a problem with no size, in launches.
struct Rate {
  double value = 0;
  std::string unit{};
};
Rate rate_of(const ProblemSize& size, double time_us);

}  // namespace launchfit::detail::inline tuning
