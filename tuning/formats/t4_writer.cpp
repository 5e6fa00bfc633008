#include "tuning/formats/t4_writer.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <launchfit/version.hpp>
#include "support/files.hpp"
#include "tuning/formats/json_output.hpp"

namespace launchfit::detail::inline tuning {
namespace {

Json t4_result(const TrialRecord& record, const T4Metadata& about) {
  Json runtimes = Json::array();
  for (const double time_us : record.measurement(time_measurement).samples)
    runtimes.push_back(time_us / 1e3);
  Json measurements = Json::array();
  for (const auto& [name, measurement] : record.measurements) {
    // Some readers take the first for the time.
    measurements.insert(
        name == time_measurement ? measurements.begin() : measurements.end(),
        name == time_measurement
            ? Json{{"name", "time"}, {"value", measurement.value / 1e3}, {"unit", "ms"}}
            : Json{{"name", name}, {"value", measurement.value}, {"unit", ""}});
  }
  if (about.metrics) {
    for (const auto& [name, value] : about.metrics(record))
      measurements.push_back({{"name", name}, {"value", value}, {"unit", ""}});
  }
  for (const auto& [name, text] : {std::pair{"reason", record.message},
                                   {"block", record.block},
                                   {"grid", record.grid},
                                   {"resources", record.resources}}) {
    if (!text.empty()) measurements.push_back({{"name", name}, {"value", text}, {"unit", ""}});
  }
  // The schema has one name for the compile time, and the other tools have another.
  const double compile_ms = record.compile_s * 1e3;
  return {{"timestamp", record.timestamp},
          {"configuration", to_json(record.parameters)},
          {"times",
           {{"compilation_time", compile_ms},
            {"compilation", compile_ms},
            {"runtimes", runtimes},
            {"framework", record.overhead_s * 1e3},
            {"search_algorithm", record.search_s * 1e3},
            {"validation", record.check_s * 1e3}}},
          {"invalidity", names_of(record.outcome).t4},
          {"correctness", record.has_failed() ? 0 : 1},
          {"measurements", measurements},
          {"objectives", {"time"}}};
}

}  // namespace

void write_t4(const T4Metadata& about, const std::deque<TrialRecord>& trials,
              const std::filesystem::path& file) {
  Json metadata{{"timeunit", "milliseconds"},
                {"compute_api", "CUDA"},
                {"device", about.device},
                {"kernel", about.kernel},
                {"problem_size", about.problem_size},
                {"autotuner", "Launchfit"},
                {"autotuner_version", LAUNCHFIT_VERSION_STRING},
                {"cache", about.is_cold ? "cold" : "warm"}};
  if (!about.objective.empty()) metadata["objective"] = about.objective;
  if (const std::optional<TrialRecord>& winner = about.winner) {
    metadata["winner"] = t4_result(*winner, about);
    metadata["default_time"] = winner->default_us / 1e3;
  }
  const auto fill = [&](const Descriptor& output) {
    write_all(output, fmt::format(R"({{"schema_version":"1.0.0","metadata":{},"results":[)",
                                  json_line(metadata)));
    const char* separator = "\n";
    const auto write = [&](const TrialRecord& trial) {
      write_all(output, std::exchange(separator, ",\n") + json_line(t4_result(trial, about)));
    };
    // autotuning_methodology refuses a file whose first result has no time.
    const auto timed = std::ranges::find_if(trials, [](const TrialRecord& trial) {
      return trial.measurements.contains(time_measurement);
    });
    if (timed != trials.end()) write(*timed);
    for (auto trial = trials.begin(); trial != trials.end(); ++trial) {
      if (trial != timed) write(*trial);
    }
    write_all(output, "\n]}\n");
  };
  try {
    replace_file(link_target(file), Durability::SurvivesPowerCut, fill);
  } catch (const std::system_error& error) {
    throw SaveError(
        fmt::format("{}: cannot be written ({}); run again with another --results, which measures "
                    "nothing twice",
                    file.string(), error.code().message()));
  }
}

}  // namespace launchfit::detail::inline tuning
