#pragma once

#include <filesystem>
#include <map>

#include "profiles/src/profile.hpp"
#include "tuning/engine/summary.hpp"

namespace launchfit::detail::inline report {

/// One band or tuned variant of a profile.
struct ProfileChoice {
  std::string kernel{};
  std::string symbol{};
  std::string size{};
  std::string gpu{};
  int usage_start = 0;
  int usage_end = max_usage;
  std::string text{};  ///< Its sizes or parameters.
  Origin origin = Origin::File;
  double time_us = 0;  ///< 0 where unknown, like the gain.
  double gain = 0;
  Parameters parameters{};  ///< Of a tuned variant.
};

/// The results for one kernel and size on one GPU, in the order tried.
struct SearchLog {
  std::string kernel{};
  std::string size{};
  std::string gpu{};
  std::string source{};
  std::vector<TrialRecord> results{};
  std::optional<TrialRecord> verdict{};
  bool is_labelled = true;  ///< False if its file gave no kernel and size, so they are made up.
  /// What a configuration would reach that took that long. By default it follows from the size.
  std::optional<Rate> rate_in_1_us{};
};

struct CampaignSummary {
  std::string title{};
  std::map<std::string, std::size_t> stages{};
  std::vector<std::pair<std::string, std::string>> failures{};  ///< Task and reason.
};

/// One kernel of a survey's file.
struct SurveyRow {
  std::string name{};
  std::string short_name{};
  std::string verdict{};
  std::string reason{};
  std::string own{};
  std::string best{};  ///< Empty if none is faster.
  double share = 0;
  double gain = 1;
};

struct SurveySummary {
  std::string source{};
  double gain = 1;
  std::vector<SurveyRow> kernels{};
};

/// Throws InputError.
SurveySummary parse_survey(const std::string& text, const std::filesystem::path& file);

/// What a report shows.
struct ReportContents {
  std::vector<std::string> sources{};
  std::vector<ProfileChoice> choices{};
  std::vector<SearchLog> searches{};
  std::vector<CampaignSummary> campaigns{};
  std::vector<SurveySummary> surveys{};
  std::vector<std::string> warnings{};

  /// A profile or a folder of them, a results file, a journal, a survey, or a campaign's file or
  /// folder. Throws InputError.
  void read(const std::filesystem::path& input);

  /// One tuning may have been read as a journal, a results file and a profile's entry. This makes
  /// those one search.
  void merge_repeats();
};

/// A whole page that loads nothing else.
std::string report_page(const ReportContents& contents);

/// Whether that file starts as such a page does.
bool is_report_page(const std::filesystem::path& file);

}  // namespace launchfit::detail::inline report
