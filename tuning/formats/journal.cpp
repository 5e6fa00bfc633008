#include "tuning/formats/journal.hpp"

#include <fcntl.h>
#include <spdlog/fmt/chrono.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <map>

#include "profiles/src/json_input.hpp"
#include "support/file_lock.hpp"
#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/formats/json_output.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using nlohmann::json;

constexpr int journal_version = 1;
constexpr const char* version_key = "launchfit_journal";

/// Calls `visit` with each plain member, its key, and the value for which that is left out.
template <typename SomeRecord, typename Visit>
void visit_members(SomeRecord& record, const Visit& visit) {
  visit("score_us", record.score, 0.0);
  visit("deadline_s", record.deadline_s, 0.0);
  visit("compile_s", record.compile_s, 0.0);
  visit("search_s", record.search_s, 0.0);
  visit("check_s", record.check_s, 0.0);
  visit("overhead_s", record.overhead_s, 0.0);
  visit("elapsed_s", record.elapsed_s, 0.0);
  visit("default_us", record.default_us, 0.0);
  visit("message", record.message, std::string{});
  visit("resources", record.resources, std::string{});
  visit("launch", record.launch_digest, std::string{});
  visit("block", record.block, std::string{});
  visit("grid", record.grid, std::string{});
  visit("cluster", record.cluster, std::array{1, 1, 1});
  visit("timestamp", record.timestamp, std::string{});
  visit("twin", record.is_twin, false);
  visit("dropped", record.is_dropped, false);
  visit("stand_in", record.is_by_stand_in, false);
  visit("surely_wrong", record.is_surely_wrong, false);
  visit("compiling", record.was_compiling, false);
  visit("final", record.is_final, false);
  visit("checked_against", record.checks, OutputChecks{});
}

std::string samples_key(const std::string& measurement) {
  return measurement == time_measurement ? "times_us" : measurement + "_samples";
}

/// Nothing if it is damaged. Each number that is no plain member is a measurement.
std::optional<TrialRecord> record_in(json line) {
  TrialRecord record;
  try {
    visit_members(record, [&](const char* key, auto& member, const auto& usual) {
      member = line.value(key, usual);
      line.erase(key);
    });
    if (const double error = line.value("error", -1.0); error >= 0) record.error = error;
    line.erase("error");
    for (const auto& [name, value] : line.items()) {
      if (value.is_number())
        record.measurements[name] = {line.value(samples_key(name), std::vector<double>{}), value};
    }
    for (const auto& [name, value] : line.at("parameters").items())
      record.parameters.set(name, parameter_value(value).value_or(""));
    const auto* const names =
        std::ranges::find(trial_outcomes, line.at("fate").get<std::string>(), &OutcomeNames::key);
    if (names == trial_outcomes.end()) return std::nullopt;
    record.outcome = names->outcome;
  } catch (const json::exception&) {
    return std::nullopt;
  }
  if (record.has_failed()) record.score = 0;
  const bool is_timed = record.time_us() > 0 && record.score > 0;
  return record.has_failed() || is_timed ? std::optional{record} : std::nullopt;
}

/// Gives what is not a JSON object as null. Returns the number of lines.
std::size_t for_each_line(const std::filesystem::path& file,
                          const std::function<void(const json&, std::size_t)>& visit) {
  std::ifstream input{file, std::ios::binary};
  std::size_t number = 0;
  for (std::string line; std::getline(input, line);) {
    ++number;
    if (trimmed(line).empty()) continue;
    const json parsed = json::parse(line, nullptr, /*allow_exceptions=*/false);
    visit(parsed.is_object() ? parsed : json{}, number);
  }
  return number;
}

void check_version(const json& header, const std::filesystem::path& file, std::size_t line) {
  if (header[version_key] == journal_version) return;
  throw InputError(
      fmt::format("{}:{}: is not of format version {}, the latest that this Launchfit reads; "
                  "use a newer Launchfit, or another journal",
                  file.string(), line, journal_version));
}

/// A run that an earlier release began keeps its name. A later header says that it is the same as
/// `own`, so that it is still found once a comment in the source has changed.
std::string run_to_continue(const std::filesystem::path& file, const std::string& own,
                            const std::string& earlier) {
  std::string run = own;
  std::ifstream input{file, std::ios::binary};
  for (std::string line; std::getline(input, line);) {
    if (line.find(version_key) == std::string::npos) continue;
    const json header = json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!header.is_object() || !header.value("run", json{}).is_string()) continue;
    if (header["run"] == earlier || header["run"] == own || header.value("same_as", json{}) == own)
      run = header["run"];
  }
  return run;
}

std::string damage_notice(const std::filesystem::path& file,
                          const std::vector<std::size_t>& lines) {
  return fmt::format("{}:{}: skipped {} damaged line{}, as a kill can leave", file.string(),
                     lines.front(), lines.size(), lines.size() == 1 ? "" : "s");
}

std::string what_changed(const json& earlier, const json& now) {
  std::vector<std::string> changes;
  for (const auto& [key, words] :
       {std::pair{"source", "kernel (its source, headers, options or sizes)"},
        {"space", "space"},
        {"arguments", "set of arguments, checks, problem size, objective or way of timing"},
        {"gpu", "GPU"},
        {"compiler", "compiler"}}) {
    if (earlier.value(key, json{}) != now.at(key)) changes.emplace_back(words);
  }
  return changes.empty() ? "run" : fmt::format("{}", fmt::join(changes, " and another "));
}

}  // namespace

std::string timestamp_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

std::string gpu_text(const DeviceKey& device) {
  return fmt::format("{}, {}, {} SMs", device.name, device.capability, device.sm_count);
}

std::string gpu_name_in(const std::string& text) {
  const std::size_t last = text.rfind(", ");
  return last == std::string::npos ? text : text.substr(0, text.rfind(", ", last - 1));
}

bool looks_like_journal(const std::filesystem::path& file) {
  std::string head(4096, '\0');
  std::ifstream{file, std::ios::binary}.read(head.data(), std::ssize(head));
  std::erase(head, '\0');
  const std::string opening = fmt::format("{{\"{}\":", version_key);
  return head.find(opening.substr(1, opening.size() - 2)) != std::string::npos ||
         opening.starts_with(trimmed(head));
}

std::vector<JournalRun> read_journal(const std::filesystem::path& file,
                                     std::vector<std::string>* notices) {
  struct Gathered {
    JournalRun run{};
    std::size_t opened = 0;
    std::map<std::string, std::size_t> positions{};
  };
  std::map<json, Gathered> by_run;
  std::vector<std::size_t> damaged;
  for_each_line(file, [&](const json& line, std::size_t number) {
    std::optional<TrialRecord> record = line.contains(version_key) ? std::nullopt : record_in(line);
    if (!line.contains("run") || (!record && !line.contains(version_key))) {
      damaged.push_back(number);
      return;
    }
    auto& [run, opened, positions] = by_run[line["run"]];
    if (!record) {
      check_version(line, file, number);
      opened = number;
      if (const json gpu = line.value("gpu", json{}); gpu.is_string()) run.gpu = gpu;
    } else {
      run.verdict = record->is_final ? record : std::nullopt;
      if (record->is_final) return;
      const auto [known, is_new] =
          positions.try_emplace(record->parameters.text(), run.results.size());
      (is_new ? run.results.emplace_back() : run.results[known->second]) = *std::move(record);
    }
  });
  if (notices != nullptr && !damaged.empty()) notices->push_back(damage_notice(file, damaged));
  std::multimap<std::size_t, JournalRun*> in_order;
  for (auto& [name, gathered] : by_run) in_order.emplace(gathered.opened, &gathered.run);
  std::vector<JournalRun> runs;
  runs.reserve(in_order.size());
  for (const auto& [opened, run] : in_order) runs.push_back(std::move(*run));
  return runs;
}

Journal::Journal(std::filesystem::path file, const RunFingerprint& fingerprint)
    : file_(std::move(file)) {
  const auto& [source, space, arguments, gpu, compiler, exact_source] = fingerprint;
  const std::string rest = fmt::format("\n{}\n{}\n{}\n{}", space, arguments, gpu, compiler);
  const std::string own_run = digest_of(source + rest);
  open();
  run_ = exact_source.empty() ? own_run
                              : run_to_continue(file_, own_run, digest_of(exact_source + rest));
  Json header{
      {version_key, journal_version}, {"run", run_}, {"source", source},    {"space", space},
      {"arguments", arguments},       {"gpu", gpu},  {"compiler", compiler}};
  if (run_ != own_run) header["same_as"] = own_run;

  json last_header;
  std::vector<std::size_t> damaged;
  const std::size_t lines = for_each_line(file_, [&](const json& line, std::size_t number) {
    if (!line.contains(version_key)) {
      std::optional<TrialRecord> record = line.contains("run") ? record_in(line) : std::nullopt;
      if (!record) damaged.push_back(number);
      if (record && line["run"] == run_) earlier_.push_back(*std::move(record));
      return;
    }
    check_version(line, file_, number);
    last_header = line;
  });
  if (!damaged.empty())
    notices_.push_back(damage_notice(file_, damaged) + "; what is missing is measured again");
  std::ifstream tail{file_, std::ios::binary};
  if (lines > 0 && tail.seekg(-1, std::ios::end).get() != '\n') write("\n");
  const bool is_last = !last_header.is_null() && last_header.value("run", json{}) == run_;
  if (is_last && last_header.value("source", json{}) == source) return;
  if (!last_header.is_null() && !is_last) {
    notices_.push_back(fmt::format(
        "{}: its last run was for another {}; those results stay there, and are not used",
        file_.string(), what_changed(last_header, header)));
  }
  write(json_line(header) + "\n");
}

Journal::~Journal() { ::fsync(output_.get()); }

void Journal::open() {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}; name another journal", file_.string(), cause));
  };
  constexpr mode_t as_the_umask_allows = 0666;
  output_.reset(
      ::open(file_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, as_the_umask_allows));
  if (output_.get() < 0)
    refuse("cannot be written (" + std::generic_category().message(errno) + ")");
  if (!std::filesystem::is_regular_file(file_) || !looks_like_journal(file_))
    refuse("is not a Launchfit journal");
  // Some cluster file systems have no locks, and tuning must still work there.
  if (try_lock_file(output_, file_) == LockResult::Busy) refuse("is in use by another run");
}

void Journal::write(const std::string& text) {
  try {
    write_all(output_, text);
  } catch (const std::system_error& error) {
    throw SaveError(
        fmt::format("{}: cannot be written ({}); make room and run again, which loses nothing",
                    file_.string(), error.code().message()));
  }
}

void Journal::append(const TrialRecord& record) {
  Json line{{"run", run_},
            {"parameters", to_json(record.parameters)},
            {"fate", names_of(record.outcome).key}};
  for (const auto& [name, measurement] : record.measurements) {
    line[name] = measurement.value;
    if (!measurement.samples.empty()) line[samples_key(name)] = measurement.samples;
  }
  // JSON has no infinity, which is the error of an output that holds NaN.
  if (record.error && std::isfinite(*record.error)) line["error"] = *record.error;
  visit_members(record, [&](const char* key, const auto& member, const auto& usual) {
    if (member != usual) line[key] = member;
  });
  write(json_line(line) + "\n");
}

}  // namespace launchfit::detail::inline tuning
