#include <spdlog/fmt/fmt.h>

#include <charconv>
#include <fstream>

#include <nlohmann/json.hpp>

#include <launchfit/version.hpp>
#include "campaign/rehearsal.hpp"
#include "embedded/report_basics_js.hpp"
#include "embedded/report_charts_js.hpp"
#include "embedded/report_explorer_js.hpp"
#include "embedded/report_main_js.hpp"
#include "embedded/report_overview_js.hpp"
#include "embedded/report_page_css.hpp"
#include "embedded/report_page_html.hpp"
#include "report/contents.hpp"
#include "support/text.hpp"

// The page's scripts draw everything from one JSON value, which basics.js unpacks. They put text
// into the page only as text.

namespace launchfit::detail::inline report {
namespace {

using nlohmann::json;

constexpr int code_base = 36;
constexpr std::size_t most_kinds_of_failure = 100;
constexpr std::size_t longest_reason = 300;

json five_digits(double number) {
  return std::isfinite(number) ? json::parse(fmt::format("{:.5g}", number)) : json(0);
}

/// From text such as `3840x2160`. Unspecified for any other.
ProblemSize size_in(const std::string& text) {
  std::vector<std::int64_t> extents;
  for (const std::string& extent : split(text, 'x'))
    extents.push_back(std::strtoll(extent.c_str(), nullptr, 10));
  if (extents.empty() || extents.size() > 3 || std::ranges::min(extents) < 1) return {};
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

/// Gives each different text a number, from 0 in the order first seen.
class Dictionary {
 public:
  std::size_t number_of(const std::string& text) {
    const auto [known, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(text);
    return known->second;
  }

  [[nodiscard]] bool has(const std::string& text) const { return numbers_.contains(text); }
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> texts_;
};

std::string code_of(std::size_t number) {
  std::array<char, 16> digits{};
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), number, code_base).ptr};
}

/// One kernel's searches. A configuration takes about a character for each parameter.
class KernelPacker {
 public:
  explicit KernelPacker(const std::vector<const SearchLog*>& searches) {
    for (const SearchLog* search : searches) {
      for (const TrialRecord& record : search->results) {
        for (const auto& [name, value] : record.parameters)
          column(name, false).values.number_of(value.text());
        if (record.block.empty()) continue;
        column("block", true).values.number_of(record.block);
        column("grid", true).values.number_of(record.grid);
      }
    }
  }

  json pack(const SearchLog& search, Dictionary& words) {
    std::string codes;
    json times = json::array();
    json best;
    for (const TrialRecord& record : search.results) {
      for (Column& each : columns_) codes += each.code_for(record);
      if (search.verdict && record.parameters == search.verdict->parameters) {
        best = {times.size(), five_digits(search.verdict->time_us()),
                five_digits(search.verdict->default_us)};
      }
      times.push_back(!record.has_failed() ? five_digits(record.time_us())
                                           : json(-1 - failure_number(record)));
    }
    return {words.number_of(search.size),
            words.number_of(search.gpu),
            words.number_of(search.source),
            std::move(codes),
            std::move(times),
            std::move(best),
            pack_top_ten(search, words),
            pack_energies(search)};
  }

  /// After the last `pack`.
  [[nodiscard]] json legend() const {
    json columns = json::array();
    for (const Column& each : columns_) {
      columns.push_back({{"name", each.name},
                         {"isLaunch", each.is_launch},
                         {"width", each.width()},
                         {"values", each.values.texts()}});
    }
    return {{"columns", columns}, {"failures", failures_}};
  }

 private:
  struct Column {
    std::string name;
    bool is_launch;  ///< The block or grid that the parameters led to.
    Dictionary values{};

    [[nodiscard]] std::size_t width() const { return code_of(values.texts().size()).size(); }

    /// 0 stands for no value.
    std::string code_for(const TrialRecord& record) {
      std::size_t number = 0;
      if (is_launch && !record.block.empty()) {
        number = 1 + values.number_of(name == "block" ? record.block : record.grid);
      } else if (const Value* const value = is_launch ? nullptr : record.parameters.find(name)) {
        number = 1 + values.number_of(value->text());
      }
      return fmt::format("{:0>{}}", code_of(number), width());
    }
  };

  Column& column(const std::string& name, bool is_launch) {
    const auto found = std::ranges::find_if(columns_, [&](const Column& each) {
      return each.name == name && each.is_launch == is_launch;
    });
    return found == columns_.end() ? columns_.emplace_back(Column{name, is_launch}) : *found;
  }

  static json pack_top_ten(const SearchLog& search, Dictionary& words) {
    const Rate rate = search.rate_in_1_us.value_or(rate_of(size_in(search.size), 1));
    json rows = json::array();
    for (const auto& [trial, latest, spread, registers] :
         top_ten(list_of(search.results), search.verdict)) {
      rows.push_back({trial - search.results.data(), five_digits(latest->time_us()),
                      five_digits(spread.value_or(-1)), registers.value_or(0),
                      five_digits(rate.value / latest->time_us())});
    }
    return {words.number_of(rate.unit), std::move(rows)};
  }

  static json pack_energies(const SearchLog& search) {
    json points = json::array();
    for (const auto& [trial, time_us, energy_j, is_on_front] :
         energy_points(list_of(search.results), search.verdict))
      points.push_back({trial - search.results.data(), five_digits(time_us), five_digits(energy_j),
                        is_on_front});
    return points;
  }

  int failure_number(const TrialRecord& record) {
    std::string reason =
        record.message.substr(0, std::min(record.message.find('\n'), longest_reason));
    std::string kind = cause_of(record);
    const std::string outcome = names_of(record.outcome).words;
    if (!kinds_.has(outcome + kind) && failures_.size() >= most_kinds_of_failure)
      reason = kind = "other reasons";
    const std::size_t number = kinds_.number_of(outcome + kind);
    if (number == failures_.size()) failures_.push_back(json::array({outcome, reason}));
    return static_cast<int>(number);
  }

  std::vector<Column> columns_;
  Dictionary kinds_;
  json failures_ = json::array();
};

json packed_contents(const ReportContents& contents) {
  Dictionary words;
  bool has_replays = false;
  json choices = json::array();
  for (const ProfileChoice& choice : contents.choices) {
    has_replays = has_replays || is_replayed(choice.gpu);
    choices.push_back({words.number_of(choice.kernel), words.number_of(choice.symbol),
                       words.number_of(choice.size), words.number_of(choice.gpu),
                       words.number_of(choice.text), words.number_of(to_string(choice.origin)),
                       choice.usage_start, choice.usage_end, five_digits(choice.time_us),
                       five_digits(choice.gain)});
  }
  std::map<std::string, std::vector<const SearchLog*>> by_kernel;
  for (const SearchLog& search : contents.searches) {
    has_replays = has_replays || is_replayed(search.gpu);
    by_kernel[search.kernel].push_back(&search);
  }
  json kernels = json::array();
  for (const auto& [name, searches] : by_kernel) {
    KernelPacker packer{searches};
    json packed = json::array();
    for (const SearchLog* search : searches) packed.push_back(packer.pack(*search, words));
    json kernel = packer.legend();
    kernel["name"] = name;
    kernel["searches"] = std::move(packed);
    kernels.push_back(std::move(kernel));
  }
  json campaigns = json::array();
  for (const auto& [title, stages, failures] : contents.campaigns) {
    json failed = json::array();
    for (const auto& [task, reason] : failures)
      failed.push_back({words.number_of(task), words.number_of(reason.substr(0, longest_reason))});
    campaigns.push_back({{"title", title}, {"stages", stages}, {"failures", std::move(failed)}});
  }
  json surveys = json::array();
  for (const SurveySummary& survey : contents.surveys) {
    json rows = json::array();
    for (const auto& [symbol, name, verdict, reason, own, best, share, gain] : survey.kernels) {
      rows.push_back({{"symbol", symbol},
                      {"name", name},
                      {"verdict", verdict},
                      {"reason", reason},
                      {"own", own},
                      {"best", best},
                      {"share", share},
                      {"gain", gain}});
    }
    surveys.push_back(
        {{"source", survey.source}, {"gain", survey.gain}, {"kernels", std::move(rows)}});
  }
  return {{"version", LAUNCHFIT_VERSION_STRING},
          {"sources", contents.sources},
          {"hasReplays", has_replays},
          {"words", words.texts()},
          {"choices", std::move(choices)},
          {"kernels", std::move(kernels)},
          {"campaigns", campaigns},
          {"surveys", surveys}};
}

}  // namespace

std::string report_page(const ReportContents& contents) {
  // With no `<` in it, nothing can end the element that holds the data.
  std::string data;
  for (const char letter :
       packed_contents(contents).dump(-1, ' ', false, json::error_handler_t::replace)) {
    if (letter == '<') {
      data += "\\u003c";
    } else {
      data += letter;
    }
  }
  const std::string scripts = fmt::format("{}{}{}{}{}", embedded::report_basics_js,
                                          embedded::report_charts_js, embedded::report_overview_js,
                                          embedded::report_explorer_js, embedded::report_main_js);
  return fmt::format(embedded::report_page_html, fmt::arg("style", embedded::report_page_css),
                     fmt::arg("data", data), fmt::arg("scripts", scripts));
}

bool is_report_page(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream{file}, line);
  return std::string_view{embedded::report_page_html}.starts_with(line + "\n");
}

}  // namespace launchfit::detail::inline report
