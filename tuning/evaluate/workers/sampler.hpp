#pragma once

#include <map>

#include "tuning/evaluate/workers/loaded_candidate.hpp"
#include "tuning/evaluate/workers/messages.hpp"
#include "tuning/problem/objective.hpp"

namespace launchfit::detail::inline tuning {

/// One configuration, loaded for each problem size.
struct LoadedConfiguration {
  Parameters parameters{};
  std::vector<std::shared_ptr<LoadedCandidate>> sizes{};
};

/// One sample of a configuration, for each problem size.
using Round = std::vector<Consumption>;

/// Turns what configurations take into the measurements of an objective. Over several sizes, each
/// is their geometric mean. Energy takes most of a second to measure, so a search measures it only
/// for a configuration that could win.
class Sampler {
 public:
  /// `on_progress` is called now and then while energy is measured. Throws Error if the objective
  /// needs energy and the GPU does not tell it.
  Sampler(Objective objective, std::span<const Instance> instances, int ordinal,
          std::function<void()> on_progress);

  [[nodiscard]] bool needs_energy() const { return meter_.has_value(); }
  /// What a race goes by: the objective, or else the time if the round lacks an energy that it
  /// needs.
  [[nodiscard]] double cost(const Parameters& parameters, const Round& round) const;

  /// For a final.
  void add_energy(const LoadedConfiguration& configuration, Round& round) const;
  /// For a search, where the first call of a race is for its leader. Gives whether it was measured,
  /// now or earlier; otherwise it has the leader's power.
  bool estimate_energy(const LoadedConfiguration& configuration, std::vector<Round>& rounds,
                       bool is_leader);

  void report(const Parameters& parameters, std::span<const Round> rounds, bool has_measured_energy,
              CandidateResult& result) const;

 private:
  using Powers = std::vector<double>;  ///< Watts, for each size.

  [[nodiscard]] double joules(const LoadedCandidate& candidate, double seconds) const;
  [[nodiscard]] bool could_win(const Parameters& parameters, const Round& round) const;

  Objective objective_;
  std::span<const Instance> instances_;
  std::function<void()> on_progress_;
  std::optional<PowerMeter> meter_;
  std::map<std::string, Powers> powers_;  ///< By the parameters' text.
  Powers powers_of_leader_;
  double cost_of_leader_ = 0;
};

}  // namespace launchfit::detail::inline tuning
