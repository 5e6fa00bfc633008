#include "tuning/formats/results_file.hpp"

#include <spdlog/fmt/fmt.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "profiles/src/json_input.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/formats/result_records.hpp"

namespace launchfit {
namespace detail::inline tuning {
namespace {

using nlohmann::json;
using Event = json::parse_event_t;

/// Python writes NaN and Infinity, which JSON lacks. Each becomes a 0, which is no time.
void blank_non_finite_numbers(std::string& text) {
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') in_string = !in_string;
    if (letter == '\\') ++i;
    if (in_string || (letter != 'N' && letter != 'I')) continue;
    for (const std::string_view word : {"NaN", "Infinity"}) {
      if (text.compare(i, word.size(), word) != 0) continue;
      text.replace(i, word.size(), word.size(), ' ')[i] = '0';
    }
  }
}

/// Takes each record as the parser finishes it, and lets the parser drop it: the runs' single
/// times are most of a file.
class RecordCollector {
 public:
  RecordCollector(const std::string& file, std::vector<std::string> names, bool takes_notes)
      : file_(file), names_(std::move(names)), takes_notes_(takes_notes) {}

  bool operator()(int depth, Event event, json& parsed) {
    if (depth >= static_cast<int>(max_json_depth)) {
      refuse(fmt::format("nested past the limit of {} levels; is this a results file?",
                         max_json_depth));
    }
    if (event == Event::key && depth <= 2)
      (depth == 1 ? section_ : key_) = parsed.get<std::string>();
    const bool is_whole =
        event == Event::object_end || event == Event::array_end || event == Event::value;
    if (!is_whole) return true;
    if (depth == 1) take_header(parsed);
    if (depth != 2 || (section_ != "results" && section_ != "cache")) return true;
    take_record(parsed);
    return false;
  }

  [[nodiscard]] bool is_in_cache() const { return section_ == "cache" && !has_records_; }

  /// The parameters' names, if a cache's records came before them and must be read again.
  [[nodiscard]] std::optional<std::vector<std::string>> late_names() const {
    if (!has_skipped_records_) return std::nullopt;
    if (names_.empty())
      refuse(R"(has a "cache" but no "tune_params_keys"; add the parameters' names)");
    return names_;
  }

  ResultsFile finish(bool is_unfinished) && {
    if (!has_records_ && !is_unfinished) {
      refuse(R"(has neither T4's "results" nor Kernel Tuner's "cache"; name a results file)");
    }
    for (std::size_t i = 0; i < read_.results.size(); ++i) {
      if (auto& time = read_.results[i].time_us) *time *= units_[i].value_or(unit_us_);
    }
    read_.is_unfinished = is_unfinished;
    return std::move(read_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", file_, cause));
  }

  void take_winner(const json& metadata) {
    constexpr double us_per_ms = 1e3;
    try {
      ResultRecord record = read_t4_result(metadata["winner"]);
      if (!record.time) return;
      read_.winner =
          recorded_trial({record.parameters, *record.time * us_per_ms}, std::move(record.notes));
      read_.winner->default_us = metadata.value("default_time", 0.0) * us_per_ms;
    } catch (const InputError& error) {
      refuse(fmt::format("metadata.winner {}", error.what()));
    }
  }

  void take_labels(const json& value) {
    if (section_ == "device_name" && value.is_string()) read_.device = value;
    if (section_ == "kernel_name" && value.is_string()) read_.kernel = value;
    if (section_ == "metadata") {
      read_.device = text_member(value, "device");
      read_.kernel = text_member(value, "kernel");
      read_.size = text_member(value, "problem_size");
      read_.is_cold = text_member(value, "cache") == "cold";
      if (takes_notes_ && text_member(value, "autotuner") == "Launchfit" &&
          value.contains("winner"))
        take_winner(value);
    }
    if (section_ == "problem_size" && value.is_array()) {
      for (const json& extent : value)
        read_.size.append(read_.size.empty() ? "" : "x").append(extent.dump());
    }
  }

  void take_header(const json& value) {
    if (section_ == "results" || section_ == "cache") has_records_ = value.is_structured();
    if (section_ == "tune_params_keys" && names_.empty()) {
      for (const json& name : value)
        names_.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
    take_labels(value);
    if (section_ == "metadata" && value.contains("timeunit")) {
      const json& unit = value["timeunit"];
      const auto known = microseconds_in(unit.is_string() ? unit.get<std::string>() : "");
      if (!known) {
        refuse(fmt::format(
            "metadata.timeunit is {}; use nanoseconds, microseconds, milliseconds or seconds",
            in_quotes(unit.is_string() ? unit.get<std::string>() : unit.dump())));
      }
      unit_us_ = *known;
    }
  }

  void take_record(json& parsed) {
    if (++count_ > max_results)
      refuse(fmt::format("over the limit of {} results; split it", max_results));
    if (section_ == "results") {
      keep(fmt::format("results[{}]", count_ - 1), [&] { return read_t4_result(parsed); });
    } else if (names_.empty()) {
      has_skipped_records_ = true;
    } else {
      keep("the record " + in_quotes(key_), [&] { return read_cache_record(parsed, names_); });
    }
  }

  template <typename Read>
  void keep(const std::string& place, const Read& read) {
    try {
      ResultRecord record = read();
      if (record.breaks_constraint) return;
      read_.results.push_back({std::move(record.parameters), record.time});
      if (takes_notes_) read_.notes.push_back(std::move(record.notes));
      units_.push_back(record.unit_us);
    } catch (const InputError& error) {
      refuse(fmt::format("{} {}", place, error.what()));
    }
  }

  const std::string& file_;
  std::string section_;
  std::string key_;
  std::vector<std::string> names_;
  bool takes_notes_;
  double unit_us_ = 1e3;
  bool has_records_ = false;
  bool has_skipped_records_ = false;
  std::size_t count_ = 0;
  ResultsFile read_;
  std::vector<std::optional<double>> units_;
};

ResultsFile collect(const std::string& text, const std::string& file,
                    std::vector<std::string> names, bool takes_notes) {
  RecordCollector collector{file, std::move(names), takes_notes};
  bool is_unfinished = false;
  try {
    std::ignore = json::parse(text, std::ref(collector), true, /*ignore_comments=*/true).size();
  } catch (const json::parse_error& error) {
    // An interrupted run leaves a comma or half a record at the very end, perhaps half a word.
    const std::string_view rest = std::string_view{text}.substr(std::min(error.byte, text.size()));
    is_unfinished = collector.is_in_cache() &&
                    std::string_view{"Infinity NaN"}.find(trimmed(rest)) != std::string_view::npos;
    if (!is_unfinished) throw InputError(fmt::format("{}: {}", file, syntax_fault(error)));
  } catch (const json::exception& error) {
    throw InputError(fmt::format("{}: {}", file, syntax_fault(error)));
  }
  if (auto late = collector.late_names()) return collect(text, file, *std::move(late), takes_notes);
  return std::move(collector).finish(is_unfinished);
}

struct CloseGzip {
  void operator()(gzFile stream) const { gzclose(stream); }
};

}  // namespace

// zlib passes plain files through.
std::string read_maybe_gzipped(const std::filesystem::path& file) {
  const auto unreadable = [&](std::string_view cause) {
    return InputError(fmt::format("{}: cannot be read ({}); check the path, or restore the file",
                                  file.string(), cause));
  };
  const std::unique_ptr<gzFile_s, CloseGzip> stream{gzopen(file.c_str(), "rbe")};
  if (!stream) throw unreadable(std::generic_category().message(errno));
  std::error_code not_regular;
  if (const auto size = std::filesystem::file_size(file, not_regular); !not_regular)
    check_file_size(file, size, max_results_mebibytes);

  std::string text;
  std::vector<char> chunk(std::size_t{1} << 20U);
  while (const std::size_t count = gzfread(chunk.data(), 1, chunk.size(), stream.get())) {
    check_file_size(file, text.size() + count, max_results_mebibytes);
    text.append(chunk.data(), count);
  }
  int status = Z_OK;
  const std::string_view cause = gzerror(stream.get(), &status);
  if (status != Z_OK) throw unreadable(trimmed(cause.substr(cause.rfind(':') + 1)));
  return text;
}

TrialRecord recorded_trial(Observation result, ResultNotes notes) {
  TrialRecord trial{.parameters = std::move(result.parameters),
                    .message = std::move(notes.reason),
                    .resources = std::move(notes.resources),
                    .block = std::move(notes.block),
                    .grid = std::move(notes.grid)};
  if (result.time_us) {
    trial.score = trial.measurements[time_measurement].value = *result.time_us;
    trial.measurements[time_measurement].samples = std::move(notes.samples);
    for (const auto& [name, value] : notes.measurements) trial.measurements[name].value = value;
    return trial;
  }
  trial.outcome = TrialOutcome::Failed;
  for (const auto kind : {TrialOutcome::NotCompiled, TrialOutcome::TimedOut, TrialOutcome::Wrong}) {
    if (notes.failure == names_of(kind).t4) trial.outcome = kind;
  }
  return trial;
}

ResultsFile parse_results(std::string text, const std::string& file, bool takes_notes) {
  check_json_text(text, file);
  blank_non_finite_numbers(text);
  return collect(text, file, {}, takes_notes);
}

ResultsFile read_results(const std::filesystem::path& file) {
  return parse_results(read_maybe_gzipped(file), file.string());
}

}  // namespace detail::inline tuning

History read_history(const std::filesystem::path& file) {
  return detail::read_results(file).results;
}

}  // namespace launchfit
