#include "tuning/problem/objective.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {

namespace {

constexpr std::array built_in_objectives{"time", "energy", "energy_delay"};

}  // namespace

bool is_built_in_objective(std::string_view name) {
  return std::ranges::count(built_in_objectives, name) != 0;
}

bool reads_energy(const Metric& metric, const Problem& problem) {
  return std::ranges::count(metric.formula.names_used(),
                            problem.names().size() + measured_names.size() - 1) != 0;
}

double metric_value(const Metric& metric, const Instance& instance, const Parameters& parameters,
                    const Consumption& used) {
  const std::size_t first = instance.problem().names().size();
  const std::array measured{used.time_us, used.time_us / 1e3, used.time_us / 1e6, used.energy_j};
  const Bindings own = instance.bindings(parameters);
  try {
    return real_of(metric.formula.evaluate([&](std::size_t slot) {
      return slot < first ? own(slot) : Datum{measured.at(slot - first)};
    }));
  } catch (const OperationFault& fault) {
    metric.formula.source().refuse(fault.what());
  }
}

Objective::Objective(const Located& name, const Instance& instance, const Parameters& example)
    : name_(name.text), needs_energy_(!is_time()) {
  constexpr Consumption some{1000, 0.3};
  const Problem& problem = instance.problem();
  std::vector<std::string> known{built_in_objectives.begin(), built_in_objectives.end()};
  for (const Metric& metric : problem.metrics) {
    std::ignore = metric_value(metric, instance, example, some);
    known.push_back(metric.name);
    if (metric.name == name_) metric_ = metric;
  }
  if (is_built_in_objective(name_)) return;
  if (!metric_) name.refuse(fmt::format("is {}; use {}", in_quotes(name_), alternatives(known)));
  needs_energy_ = reads_energy(*metric_, problem);
  const double before = metric_value(*metric_, instance, example, some);
  const double after =
      metric_value(*metric_, instance, example, {2 * some.time_us, 2 * some.energy_j});
  if (before == after)
    name.refuse(in_quotes(name_) +
                " neither rises nor falls as a launch takes longer; choose a metric that does");
  is_maximised_ = after < before;
}

std::string Objective::definition() const {
  if (metric_) return name_ + "=" + metric_->formula.canonical();
  return is_time() ? "" : name_;
}

std::string Objective::inputs_text(const Problem& problem, const Parameters& parameters) const {
  std::string text;
  for (const std::size_t slot :
       metric_ ? metric_->formula.names_used() : std::vector<std::size_t>{}) {
    if (slot < problem.parameters.size())
      text += " " + parameters.find(problem.parameters[slot].name)->text();
  }
  return text;
}

double Objective::cost(const Instance& instance, const Parameters& parameters,
                       const Consumption& used) const {
  if (is_time()) return used.time_us;
  if (!metric_) return used.energy_j * (name_ == "energy" ? 1 : used.time_us / 1e6);
  const double value = metric_value(*metric_, instance, parameters, used);
  if (!std::isnormal(value) || value < 0) {
    metric_->formula.source().refuse(
        fmt::format("is {} for {}; an objective must be above 0", value, parameters.text()));
  }
  return is_maximised_ ? 1 / value : value;
}

}  // namespace launchfit::detail::inline tuning
