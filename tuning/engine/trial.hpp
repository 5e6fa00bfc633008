#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <launchfit/search.hpp>
#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline tuning {

enum class TrialOutcome { Measured, Illegal, NotCompiled, Failed, TimedOut, Wrong };

struct OutcomeNames {
  TrialOutcome outcome;
  const char* key;  ///< In journals and `--json`.
  const char* words;
  const char* t4;
};

inline constexpr std::array<OutcomeNames, 6> trial_outcomes{{
    {TrialOutcome::Measured, "measured", "measured", "correct"},
    {TrialOutcome::Illegal, "illegal", "could not be launched", "runtime"},
    {TrialOutcome::NotCompiled, "not_compiled", "did not compile", "compile"},
    {TrialOutcome::Failed, "failed", "failed on the GPU", "runtime"},
    {TrialOutcome::TimedOut, "timed_out", "timed out", "timeout"},
    {TrialOutcome::Wrong, "wrong", "gave a wrong result", "correctness"},
}};

constexpr const OutcomeNames& names_of(TrialOutcome outcome) {
  return trial_outcomes.at(static_cast<std::size_t>(outcome));
}

/// One quantity, for one launch. It is above 0, and less is better.
struct Measurement {
  std::vector<double> samples{};  ///< One for each round.
  double value = 0;               ///< The engine reduces the samples to this.
};

/// The name of the measurement that every measured trial has.
inline constexpr const char* time_measurement = "time_us";
inline constexpr const char* energy_measurement = "energy_j";
/// The objective, where that is not time. For one that is maximised, it is its inverse.
inline constexpr const char* cost_measurement = "cost";

// What an output was checked against, as `OutputChecks` and stored files spell it.
inline constexpr const char* checked_by_reference = "reference";
inline constexpr const char* checked_by_default = "default";
inline constexpr const char* checked_by_stand_in = "first";
inline constexpr const char* checked_by_configuration = "configuration";
inline constexpr const char* checked_by_nothing = "nothing";

inline bool has_check_by_default(const OutputChecks& checks) {
  return std::ranges::any_of(checks,
                             [](const auto& check) { return check.second == checked_by_default; });
}

/// What became of one configuration, or the result of a final.
struct TrialRecord {
  Parameters parameters{};
  TrialOutcome outcome = TrialOutcome::Measured;
  std::string message{};
  std::map<std::string, Measurement> measurements{};
  /// The objective, as if the GPU's clocks had stayed as they were at first. 0 if it cannot win.
  double score = 0;
  std::optional<double> error{};  ///< Nothing if its output was not checked.
  std::string resources{};
  std::string block{};  ///< As `32x8`, like the grid. Both are for reports, and may be empty.
  std::string grid{};
  std::array<int, 3> cluster{1, 1, 1};  ///< That the kernel itself declares.
  std::string launch_digest{};          ///< Of its binary, sizes and scalars.
  bool is_twin = false;                 ///< It has the result of an earlier one with that digest.
  bool is_dropped = false;              ///< It was so clearly slower that its timing was cut short.
  /// It was checked against another configuration, since the default one failed.
  bool is_by_stand_in = false;
  /// It missed a reference or its own first result, and so says nothing against the default.
  bool is_surely_wrong = false;
  double deadline_s = 0;  ///< The one that it ran past, if any.
  bool was_compiling = false;
  double compile_s = 0;
  double search_s = 0;    ///< Spent on choosing it,
  double check_s = 0;     ///< on checking it,
  double overhead_s = 0;  ///< and on the rest of its turn on the GPU, but for its own samples.
  double elapsed_s = 0;   ///< Of tuning, over all runs.
  std::string timestamp{};
  bool is_final = false;
  double default_us = 0;  ///< For a winner, the default configuration's time; 0 if it has none.
  OutputChecks
      checks{};  ///< A table and a journal keep them only where they change, and in a verdict.

  [[nodiscard]] bool has_failed() const { return outcome != TrialOutcome::Measured; }

  [[nodiscard]] bool contradicts() const {
    return outcome == TrialOutcome::Wrong && !is_surely_wrong;
  }

  /// It was refused before it was compiled or launched, and so costs no budget.
  [[nodiscard]] bool is_free() const { return outcome == TrialOutcome::Illegal && compile_s == 0; }

  /// Empty if there is none of that name.
  [[nodiscard]] const Measurement& measurement(const std::string& name) const {
    static const Measurement none;
    const auto found = measurements.find(name);
    return found == measurements.end() ? none : found->second;
  }

  [[nodiscard]] double time_us() const { return measurement(time_measurement).value; }
  /// The measurement that its tuning ranks by.
  [[nodiscard]] double cost() const {
    return measurements.contains(cost_measurement) ? measurement(cost_measurement).value
                                                   : time_us();
  }
};

/// What a searcher is told of it.
inline Observation observation_of(const TrialRecord& trial) {
  return {trial.parameters, trial.score == 0 ? std::nullopt : std::optional{trial.score}};
}

/// By score. Null if none has one.
inline const TrialRecord* best_of(const std::vector<TrialRecord>& trials) {
  const TrialRecord* best = nullptr;
  for (const TrialRecord& trial : trials) {
    if (trial.score > 0 && (best == nullptr || trial.score < best->score)) best = &trial;
  }
  return best;
}

}  // namespace launchfit::detail::inline tuning
