#include "tuning/src/task.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cmath>
#include <map>

#include "profiles/src/profile.hpp"
#include "support/text.hpp"
#include "tuning/space/pins.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int most_repeats = 1'000'000;
constexpr int most_streams = 256;

/// The `LAUNCHFIT_TUNE_*` variables. An empty one counts as unset.
class TuningVariables {
 public:
  explicit TuningVariables(bool is_used) {
    const std::vector<std::string> known{"LAUNCHFIT_TUNE_PINS", "LAUNCHFIT_TUNE_ROUNDS",
                                         "LAUNCHFIT_TUNE_ITERATIONS", "LAUNCHFIT_TUNE_LOG"};
    for (char* const* entry = environ; is_used && entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view assignment = *entry;
      if (!assignment.starts_with("LAUNCHFIT_TUNE_")) continue;
      const std::string_view name = assignment.substr(0, assignment.find('='));
      if (std::ranges::count(known, name) == 0) {
        throw InputError(fmt::format("unknown environment variable {}; did you mean {}?",
                                     in_quotes(name), nearest_match(name, known).word));
      }
      const std::string_view value =
          trimmed(assignment.substr(std::min(name.size() + 1, assignment.size())));
      if (!value.empty()) values_.emplace(name, value);
    }
  }

  [[nodiscard]] std::string text(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? "" : found->second;
  }

  [[nodiscard]] int number(const std::string& name, int unset, int least, int most) const {
    if (!values_.contains(name)) return unset;
    const std::optional<int> number = value_from_text(text(name)).try_as<int>();
    if (number && *number >= least && *number <= most) return *number;
    throw InputError(fmt::format("{} is {}; it must be a whole number from {} to {}", name,
                                 in_quotes(text(name)), least, most));
  }

 private:
  std::map<std::string, std::string> values_;
};

void check_timing(const TimingOptions& timing) {
  const auto within = [](const char* name, int value, int least, int most) {
    if (value >= least && value <= most) return;
    throw ArgumentError(
        fmt::format("timing.{} is {}; it must be from {} to {}", name, value, least, most));
  };
  within("rounds", timing.rounds, 1, most_repeats);
  within("iterations", timing.iterations, 0, most_repeats);
  within("warm_ups", timing.warm_ups, 0, most_repeats);
  within("streams", timing.streams, 1, most_streams);
  within("group", timing.group, 1, most_repeats);
}

void check_problem(const TuningProblem& problem) {
  const auto require = [](bool right, const char* fault) {
    if (!right) throw ArgumentError(fault);
  };
  require(problem.launch != nullptr, "the problem has no launch function; give it one");
  check_variant_key(problem.name.empty() ? "the problem" : problem.name, problem.index,
                    problem.size);
  for (const Check& check : problem.checks) {
    const Expectation& rule = check.expectation();
    require(
        rule.output.data != nullptr && rule.output.bytes > 0,
        "a check's output is null or empty, so anything would pass; give GPU memory and a count");
    for (const double bound :
         {rule.tolerance.absolute, rule.tolerance.relative, rule.tolerance.norm}) {
      require(std::isfinite(bound) && bound >= 0,
              "a tolerance is negative or not finite; give 0 or more");
    }
  }
  for (const auto* buffers : {&problem.in_place, &problem.scratch}) {
    for (const Buffer& buffer : *buffers) {
      require(buffer.data != nullptr && buffer.bytes > 0,
              "an in-place or scratch buffer is null or empty; leave it out");
    }
  }
}

}  // namespace

Task::Task(const TuningProblem& given, const TuningOptions& given_options)
    : problem(given),
      options(given_options),
      timing(options.timing),
      logs_trials(options.log_trials) {
  check_problem(problem);
  check_timing(timing);
  if (std::isnan(options.borrow_within) || options.borrow_within < 1) {
    throw ArgumentError(
        fmt::format("borrow_within is {}; it must be 1 or more", options.borrow_within));
  }
  const TuningVariables variables{options.use_environment};
  timing.rounds = variables.number("LAUNCHFIT_TUNE_ROUNDS", timing.rounds, 1, most_repeats);
  timing.iterations =
      variables.number("LAUNCHFIT_TUNE_ITERATIONS", timing.iterations, 0, most_repeats);
  logs_trials = variables.number("LAUNCHFIT_TUNE_LOG", logs_trials ? 1 : 0, 0, 1) == 1;

  Parameters pins = options.pins;
  try {
    for (const auto& [name, value] : parse_pins(variables.text("LAUNCHFIT_TUNE_PINS"), problem.name,
                                                problem.index, problem.space.model())) {
      pins.set(name, value);
    }
  } catch (const ArgumentError& error) {
    throw InputError(fmt::format("LAUNCHFIT_TUNE_PINS, for {}: {}", title(), error.what()));
  }
  space = pinned(problem.space, pins);
}

std::vector<Parameters> Task::first_choices(std::size_t most) const {
  std::vector<Parameters> choices;
  for (const Parameters& ranked : options.search.ranking) {
    if (const auto point = space.model().point_of(ranked))
      choices.push_back(space.model().parameters_of(*point));
    if (choices.size() == most) return choices;
  }
  std::ranges::move(space.list(most - choices.size()), std::back_inserter(choices));
  return choices;
}

bool Task::is_fully_pinned() const {
  return !space.model().pins.empty() && space.list(2).size() == 1;
}

std::optional<Geometry> Task::geometry_of(const Parameters& parameters) const {
  return problem.geometry ? std::optional{problem.geometry(parameters)} : std::nullopt;
}

std::string fingerprint_of(const TuningProblem& problem) {
  // Part of the file format: stored results would read as stale if this changed.
  std::string text = problem.version + "\n";
  const auto add_values = [&](const std::vector<Value>& values) {
    for (const Value& value : values) text += value.text() + ",";
  };
  for (const Axis& axis : problem.space.model().axes) {
    text += fmt::format("{}:{}:{}:{}:", axis.name, axis.count, axis.first, axis.step);
    add_values(axis.listed);
    if (axis.parent) text += fmt::format(" if {}:", *axis.parent);
    add_values(axis.parent_values);
    text += "\n";
  }
  for (const Constraint& constraint : problem.space.model().constraints)
    text += constraint.label + "\n";
  for (const Check& check : problem.checks) {
    const auto& [absolute, relative, norm] = check.expectation().tolerance;
    text += fmt::format("{:.9e} {:.9e} {:.9e}\n", absolute, relative, norm);
  }
  return stable_hash(text);
}

std::string Task::title() const {
  if (problem.name.empty()) return "the problem";
  return in_quotes(problem.name) + (problem.index == 0 ? "" : fmt::format(" {}", problem.index));
}

}  // namespace launchfit::detail::inline tuning
