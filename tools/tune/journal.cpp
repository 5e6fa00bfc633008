#include "tools/tune/journal.hpp"

#include <fcntl.h>
#include <spdlog/fmt/chrono.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "profiles/src/json_input.hpp"
#include "support/file_lock.hpp"
#include "support/text.hpp"
#include "tools/command/output.hpp"
#include "tuning/jit/digest.hpp"

namespace launchfit::tools {
namespace {

using nlohmann::json;

constexpr int journal_version = 1;
constexpr const char* version_key = "launchfit_journal";

struct RecordNumber {
  const char* key;
  double Record::*member;
};

constexpr auto record_numbers = std::to_array<RecordNumber>({{"time_us", &Record::time_us},
                                                             {"score_us", &Record::score_us},
                                                             {"error", &Record::error},
                                                             {"deadline_s", &Record::deadline_s},
                                                             {"compile_s", &Record::compile_s},
                                                             {"elapsed_s", &Record::elapsed_s},
                                                             {"default_us", &Record::default_us}});

/// Calls `visit` with each plain member and its key.
template <typename SomeRecord, typename Visit>
void visit_members(SomeRecord& record, const Visit& visit) {
  for (const auto& [key, member] : record_numbers) visit(key, record.*member, Record{}.*member);
  visit("message", record.message, std::string{});
  visit("times_us", record.times_us, std::vector<double>{});
  visit("resources", record.resources, std::string{});
  visit("launch", record.launch, std::string{});
  visit("block", record.block, std::string{});
  visit("grid", record.grid, std::string{});
  visit("timestamp", record.timestamp, std::string{});
  visit("twin", record.is_twin, false);
  visit("stand_in", record.is_by_stand_in, false);
  visit("compiling", record.was_compiling, false);
  visit("final", record.is_final, false);
}

/// Nothing if it is damaged.
std::optional<Record> record_in(const json& line) {
  Record record;
  try {
    visit_members(record, [&](const char* key, auto& member, const auto& absent) {
      member = line.value(key, absent);
    });
    for (const auto& [name, value] : line.at("parameters").items())
      record.parameters.set(name, detail::parameter_value(value).value_or(""));
    const auto* const fate =
        std::ranges::find(fates, line.at("fate").get<std::string>(), &FateNames::key);
    if (fate == fates.end()) return std::nullopt;
    record.fate = fate->fate;
  } catch (const json::exception&) {
    return std::nullopt;
  }
  const bool is_timed = record.time_us > 0 && record.score_us > 0;
  return record.fate != Fate::Measured || is_timed ? std::optional{record} : std::nullopt;
}

/// Gives what is not a JSON object as null. Returns the number of lines.
std::size_t for_each_line(const std::filesystem::path& file,
                          const std::function<void(const json&, std::size_t)>& visit) {
  std::ifstream input{file, std::ios::binary};
  std::size_t number = 0;
  for (std::string line; std::getline(input, line);) {
    ++number;
    if (detail::trimmed(line).empty()) continue;
    const json parsed = json::parse(line, nullptr, /*allow_exceptions=*/false);
    visit(parsed.is_object() ? parsed : json{}, number);
  }
  return number;
}

void check_version(const json& header, const std::filesystem::path& file, std::size_t line) {
  if (header[version_key] == journal_version) return;
  throw InputError(
      fmt::format("{}:{}: is not of format version {}, the latest that this Launchfit reads; "
                  "use a newer Launchfit, or another --journal",
                  file.string(), line, journal_version));
}

std::string damage_notice(const std::filesystem::path& file,
                          const std::vector<std::size_t>& lines) {
  return fmt::format("{}:{}: skipped {} damaged line{}, as a kill can leave", file.string(),
                     lines.front(), lines.size(), lines.size() == 1 ? "" : "s");
}

std::string line_for(const nlohmann::ordered_json& object) {
  return object.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

std::string what_changed(const json& earlier, const json& now) {
  std::vector<std::string> changes;
  for (const auto& [key, words] :
       {std::pair{"source", "kernel (its source, headers, options or sizes)"},
        {"space", "space"},
        {"arguments", "set of arguments, checks or problem size"},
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

std::string gpu_text(const detail::DeviceKey& device) {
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
         opening.starts_with(detail::trimmed(head));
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
    std::optional<Record> record = line.contains(version_key) ? std::nullopt : record_in(line);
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

Journal::Journal(std::filesystem::path file, const Circumstances& circumstances)
    : file_(std::move(file)) {
  const auto& [source, space, arguments, gpu, compiler] = circumstances;
  run_ =
      detail::digest_of(fmt::format("{}\n{}\n{}\n{}\n{}", source, space, arguments, gpu, compiler));
  const nlohmann::ordered_json header{
      {version_key, journal_version}, {"run", run_}, {"source", source},    {"space", space},
      {"arguments", arguments},       {"gpu", gpu},  {"compiler", compiler}};
  open();
  json last_header;
  std::vector<std::size_t> damaged;
  lines_ = for_each_line(file_, [&](const json& line, std::size_t number) {
    if (!line.contains(version_key)) {
      if (!line.contains("run") || !record_in(line)) damaged.push_back(number);
      return;
    }
    check_version(line, file_, number);
    last_header = line;
  });
  if (!damaged.empty())
    notices_.push_back(damage_notice(file_, damaged) + "; what is missing is measured again");
  std::ifstream tail{file_, std::ios::binary};
  if (lines_ > 0 && tail.seekg(-1, std::ios::end).get() != '\n') write("\n");
  if (!last_header.is_null() && last_header.value("run", json{}) == run_) return;
  if (!last_header.is_null()) {
    notices_.push_back(fmt::format(
        "{}: its last run was for another {}; those results stay there, and are not used",
        file_.string(), what_changed(last_header, header)));
  }
  write(line_for(header));
  ++lines_;
}

Journal::~Journal() { ::fsync(output_.get()); }

void Journal::open() {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}; name another with --journal", file_.string(), cause));
  };
  constexpr mode_t as_the_umask_allows = 0666;
  output_.reset(
      ::open(file_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, as_the_umask_allows));
  if (output_.get() < 0)
    refuse("cannot be written (" + std::generic_category().message(errno) + ")");
  if (!std::filesystem::is_regular_file(file_) || !looks_like_journal(file_))
    refuse("is not a Launchfit journal");
  // Some cluster file systems have no locks, and tuning must still work there.
  if (detail::try_lock_file(output_, file_) == detail::LockResult::Busy)
    refuse("is in use by another run");
}

void Journal::write(const std::string& text) {
  try {
    detail::write_all(output_, text);
  } catch (const std::system_error& error) {
    throw SaveError(
        fmt::format("{}: cannot be written ({}); make room and run again, which loses nothing",
                    file_.string(), error.code().message()));
  }
}

void Journal::for_each(const Visit& visit) const {
  for_each_line(file_, [&](const json& line, std::size_t number) {
    if (!line.contains("run") || line["run"] != run_) return;
    if (const std::optional<Record> record = record_in(line)) visit(*record, number);
  });
}

std::size_t Journal::append(const Record& record) {
  nlohmann::ordered_json line{{"run", run_},
                              {"parameters", to_json(record.parameters)},
                              {"fate", names_of(record.fate).key}};
  visit_members(record, [&](const char* key, const auto& member, const auto& absent) {
    if (member != absent) line[key] = member;
  });
  write(line_for(line));
  return ++lines_;
}

}  // namespace launchfit::tools
