#pragma once

#include "tuning/problem/instance.hpp"

// What a tuning makes best. Faults throw InputError.

namespace launchfit::detail::inline tuning {

/// What one launch, or one sequence of them, took.
struct Consumption {
  double time_us = 0;
  double energy_j = 0;
};

bool is_built_in_objective(std::string_view name);

bool reads_energy(const Metric& metric, const Problem& problem);

double metric_value(const Metric& metric, const Instance& instance, const Parameters& parameters,
                    const Consumption& used);

/// `time`, `energy`, `energy_delay` or one of the problem's metrics.
class Objective {
 public:
  /// `example` is any configuration. A metric that falls as a launch takes more is maximised.
  Objective(const Located& name, const Instance& instance, const Parameters& example);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_time() const { return name_ == "time"; }
  [[nodiscard]] bool needs_energy() const { return needs_energy_; }
  /// Tells it from any other. Empty for time.
  [[nodiscard]] std::string definition() const;
  /// The values that its formula reads. Where these differ, so may the costs of one launch.
  [[nodiscard]] std::string inputs_text(const Problem& problem, const Parameters& parameters) const;
  /// Above 0, and less is better.
  [[nodiscard]] double cost(const Instance& instance, const Parameters& parameters,
                            const Consumption& used) const;

 private:
  std::string name_;
  std::optional<Metric> metric_;
  bool needs_energy_;
  bool is_maximised_ = false;
};

}  // namespace launchfit::detail::inline tuning
