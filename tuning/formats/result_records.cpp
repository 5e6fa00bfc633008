#include "tuning/formats/result_records.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "profiles/src/json_input.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using nlohmann::json;

/// Old releases of Kernel Tuner gave a failure this time.
constexpr double time_of_failure = 1e20;

/// Null if `object` is none, or lacks the key.
const json& member_of(const json& object, std::string_view key) {
  static const json none;
  const auto found = object.find(key);
  return found == object.end() ? none : *found;
}

/// KTT writes every value as a string, and other tools write lists.
Value recorded_value(const json& value) {
  if (value.is_string()) {
    const json inner = json::parse(value.get_ref<const std::string&>(), nullptr, false);
    if (inner.is_number() || inner.is_boolean()) return recorded_value(inner);
  }
  return parameter_value(value).value_or(value.dump());
}

void check_parameter_count(std::size_t count) {
  if (count > 0 && count <= max_parameters) return;
  throw InputError(fmt::format("has {} parameters; it needs from 1 to {}", count, max_parameters));
}

/// Kernel Tuner's.
bool is_failure_name(const json& value) {
  return value == "InvalidConfig" || value == "CompilationFailedConfig" ||
         value == "RuntimeFailedConfig" || value == "ErrorConfig";
}

/// Nothing for a failure's mark.
std::optional<double> time_in(const json& value) {
  if (value.is_array() && !value.empty()) {
    double sum = 0;
    for (const json& each : value) sum += time_in(each).value_or(time_of_failure * 1e9);
    return time_in(sum / static_cast<double>(value.size()));
  }
  if (value.is_null() || is_failure_name(value)) return std::nullopt;
  const Value number = recorded_value(value);
  const double time =
      std::holds_alternative<bool>(number.held()) ? -1 : number.try_as<double>().value_or(-1);
  if (time < 0) throw InputError("has a time that is negative or no number; correct or remove it");
  return time > 0 && time < time_of_failure ? std::optional{time} : std::nullopt;
}

std::vector<double> samples_in(const json& times) {
  std::vector<double> samples;
  for (const json& time : times) {
    if (time.is_number() && time > 0) samples.push_back(time);
  }
  return samples;
}

std::optional<double> unit_of(const json& measurement) {
  const json& unit = member_of(measurement, "unit");
  return unit.is_string() ? microseconds_in(unit.get_ref<const std::string&>()) : std::nullopt;
}

/// The one called "time", or else an objective that is a time. Another may be better when higher.
const json* recorded_time(const json& result) {
  const json& objectives = member_of(result, "objectives");
  const json* objective = nullptr;
  for (const json& measurement : member_of(result, "measurements")) {
    const json& name = member_of(measurement, "name");
    if (name == "time") return &measurement;
    const bool is_time = unit_of(measurement) || name == "TotalDuration";
    const bool counts =
        objectives.empty() || std::count(objectives.begin(), objectives.end(), name) != 0;
    if (objective == nullptr && is_time && counts) objective = &measurement;
  }
  return objective;
}

}  // namespace

std::string text_member(const json& object, std::string_view key) {
  const json& value = member_of(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

std::optional<double> microseconds_in(std::string_view unit) {
  // "miliseconds" is how the benchmark hub spells it.
  static const std::map<std::string_view, double> units{
      {"nanoseconds", 1e-3}, {"ns", 1e-3}, {"microseconds", 1}, {"us", 1}, {"milliseconds", 1e3},
      {"miliseconds", 1e3},  {"ms", 1e3},  {"seconds", 1e6},    {"s", 1e6}};
  const auto found = units.find(folded(unit));
  return found == units.end() ? std::nullopt : std::optional{found->second};
}

ResultRecord read_t4_result(const json& result) {
  const json& configuration = member_of(result, "configuration");
  const json& invalidity = member_of(result, "invalidity");
  if (!configuration.is_object() || !invalidity.is_string()) {
    throw InputError(R"(needs a "configuration" object and an "invalidity" string; add them)");
  }
  check_parameter_count(configuration.size());
  ResultRecord record;
  for (const auto& [name, value] : configuration.items())
    record.parameters.set(name, recorded_value(value));

  for (const json& measurement : member_of(result, "measurements")) {
    const json& name = member_of(measurement, "name");
    if (name == "reason") record.notes.reason = text_member(measurement, "value");
    if (name == "block") record.notes.block = text_member(measurement, "value");
    if (name == "grid") record.notes.grid = text_member(measurement, "value");
    if (const json& value = member_of(measurement, "value");
        value.is_number() && (name == energy_measurement || name == cost_measurement))
      record.notes.measurements[name.get<std::string>()] = value;
    if (name == "resources") record.notes.resources = text_member(measurement, "value");
  }
  record.notes.samples = samples_in(member_of(member_of(result, "times"), "runtimes"));

  // Kernel Tuner writes a "correctness" of 1 for failures too, so this alone counts.
  const std::string verdict = folded(invalidity.get_ref<const std::string&>());
  record.breaks_constraint = verdict == "constraints";
  for (const char* failure : {"constraints", "compile", "runtime", "timeout", "correctness"}) {
    if (verdict != failure) continue;
    record.notes.failure = failure;
    return record;
  }
  if (verdict != "correct") {
    throw InputError(fmt::format(
        "has the invalidity {}; use correct, compile, runtime, timeout, correctness or constraints",
        in_quotes(verdict)));
  }
  if (const json* const measurement = recorded_time(result)) {
    record.time = time_in(member_of(*measurement, "value"));
    record.unit_us = unit_of(*measurement);
    const json& unit = member_of(*measurement, "unit");
    if (!record.unit_us && unit.is_string() &&
        !trimmed(unit.get_ref<const std::string&>()).empty()) {
      throw InputError(fmt::format("has the time unit {}; use ns, us, ms or s",
                                   in_quotes(unit.get_ref<const std::string&>())));
    }
    return record;
  }
  const json& runtimes = member_of(member_of(result, "times"), "runtimes");
  if (runtimes.empty()) {
    throw InputError(
        R"(is correct but has no time; add a measurement "time", or "times.runtimes")");
  }
  record.time = time_in(runtimes);
  return record;
}

ResultRecord read_cache_record(const json& record, const std::vector<std::string>& names) {
  check_parameter_count(names.size());
  ResultRecord result;
  for (const std::string& name : names) {
    if (!record.contains(name)) {
      throw InputError(fmt::format("lacks the parameter {}; add it", in_quotes(name)));
    }
    result.parameters.set(name, recorded_value(record[name]));
  }
  // A failure's name may stand in any field.
  result.breaks_constraint = std::count(record.begin(), record.end(), "InvalidConfig") != 0;
  if (record.contains("__error__") || std::ranges::any_of(record, is_failure_name)) {
    const bool is_compile =
        std::count(record.begin(), record.end(), "CompilationFailedConfig") != 0;
    result.notes.failure = is_compile ? "compile" : "runtime";
    return result;
  }
  if (!record.contains("time")) throw InputError(R"(has neither a "time" nor an error; add one)");
  result.time = time_in(record["time"]);
  result.notes.samples = samples_in(member_of(record, "times"));
  return result;
}

}  // namespace launchfit::detail::inline tuning
