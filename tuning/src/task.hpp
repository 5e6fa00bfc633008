#pragma once

#include <string>

#include <launchfit/tuner.hpp>
#include "service/variants/fitting.hpp"

namespace launchfit::detail::inline tuning {

/// A problem and its options, checked, with the environment and the pins applied.
struct Task {
  /// Throws ArgumentError or InputError. Makes no CUDA call.
  Task(const TuningProblem& given, const TuningOptions& given_options);

  /// The ranking as far as the space holds it, and then the space from its default configuration.
  [[nodiscard]] std::vector<Parameters> first_choices(std::size_t most) const;

  /// Whether the pins leave nothing to choose.
  [[nodiscard]] bool is_fully_pinned() const;

  [[nodiscard]] std::optional<Geometry> geometry_of(const Parameters& parameters) const;

  /// For messages.
  [[nodiscard]] std::string title() const;

  const TuningProblem& problem;
  const TuningOptions& options;
  TimingOptions timing;
  bool logs_trials;
  Space space;  ///< What the pins leave.
};

/// A hash of what decides which configuration may win: the space, the tolerances and the version.
std::string fingerprint_of(const TuningProblem& problem);

/// What its winners carry in a profile, and its runs in a journal.
inline std::string stored_fingerprint_of(const TuningProblem& problem) {
  return problem.fingerprint.empty() ? fingerprint_of(problem) : problem.fingerprint;
}

}  // namespace launchfit::detail::inline tuning
