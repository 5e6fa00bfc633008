#include <spdlog/fmt/fmt.h>

#include "campaign/campaign_file.hpp"
#include "campaign/status.hpp"
#include "profiles/src/profile_format.hpp"
#include "profiles/src/variants.hpp"
#include "report/contents.hpp"
#include "support/files.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "tuning/formats/journal.hpp"
#include "tuning/formats/results_file.hpp"

namespace launchfit::detail::inline report {
namespace {

namespace fs = std::filesystem;

std::string indexed_name(const std::string& tool, std::size_t index, bool is_only_one) {
  return is_only_one && index == 0 ? tool : fmt::format("{}[{}]", tool, index);
}

/// Cold times are never compared with warm ones, so they count as another case.
std::string case_text(const std::string& size, bool is_cold) {
  return is_cold ? size + ", cold" : size;
}

void add_profile(ReportContents& contents, const Profile& profile) {
  for (const Entry& entry : profile) {
    for (std::size_t index = 0; index < entry.kernels.size(); ++index) {
      for (const Band& band : entry.kernels[index].bands) {
        contents.choices.push_back(
            {indexed_name(entry.tool, index, false), entry.kernels[index].symbol,
             band.size_class == any_size ? "any" : describe_size_class(band.size_class),
             entry.device.name, band.usage_start, band.usage_end, describe(band.sizes), band.origin,
             band.time_us.value_or(0), band.gain});
      }
    }
    const bool has_one_index =
        std::ranges::all_of(entry.variants, [](const auto& each) { return each.index == 0; });
    for (const TunedVariant& variant : entry.variants) {
      contents.choices.push_back(
          {indexed_name(entry.tool, static_cast<std::size_t>(variant.index), has_one_index),
           variant.pins, case_text(size_text(variant.size), variant.is_cold), entry.device.name,
           variant.usage_start, variant.usage_end, variant.parameters.text(), variant.origin,
           variant.time_us.value_or(0), variant.gain, variant.parameters});
    }
  }
}

/// Up to the first dot, so that `A100.json.gz` is `A100`.
std::string bare_name(const fs::path& file) {
  const std::string name = file.filename().string();
  return name.substr(0, name.find('.', 1));
}

/// Files of one folder with the same parameters are taken for one kernel on several GPUs.
std::string name_for_unnamed(const ReportContents& contents, const fs::path& file,
                             const SearchLog& search) {
  const auto names_in = [](const SearchLog& log) {
    std::set<std::string> names;
    for (const TrialRecord& record : log.results) {
      for (const auto& [name, value] : record.parameters) names.insert(name);
    }
    return names;
  };
  const std::string folder =
      fs::absolute(file).lexically_normal().parent_path().filename().string();
  const auto sibling = std::ranges::find(contents.searches, folder, &SearchLog::kernel);
  return sibling == contents.searches.end() || names_in(*sibling) == names_in(search)
             ? folder
             : bare_name(file);
}

void add_results(ReportContents& contents, const fs::path& file, ResultsFile read) {
  SearchLog search{read.kernel, case_text(read.size.empty() ? "any" : read.size, read.is_cold),
                   read.device.empty() ? bare_name(file) : read.device, file.filename().string()};
  for (std::size_t i = 0; i < read.results.size(); ++i)
    search.results.push_back(recorded_trial(std::move(read.results[i]), std::move(read.notes[i])));
  search.verdict = std::move(read.winner);
  search.is_labelled = !search.kernel.empty();
  if (search.kernel.empty()) search.kernel = name_for_unnamed(contents, file, search);
  if (read.is_unfinished)
    contents.warnings.push_back(file.string() + ": breaks off; its whole records are shown");
  if (!search.results.empty()) contents.searches.push_back(std::move(search));
}

void add_journal(ReportContents& contents, const fs::path& file) {
  std::vector<JournalRun> runs = read_journal(file, &contents.warnings);
  std::erase_if(runs, [](const JournalRun& run) { return run.results.empty(); });
  for (std::size_t i = 0; i < runs.size(); ++i) {
    contents.searches.push_back(
        {file.stem().string(), runs.size() == 1 ? "any" : fmt::format("run {}", i + 1),
         gpu_name_in(runs[i].gpu), file.filename().string(), std::move(runs[i].results),
         std::move(runs[i].verdict), /*is_labelled=*/false});
  }
}

/// The parts of one size make one search. Each has tried the default configuration.
void join_part(SearchLog& search, JournalRun part) {
  for (TrialRecord& record : part.results) {
    if (record.parameters != search.results.front().parameters)
      search.results.push_back(std::move(record));
  }
  if (part.verdict && (!search.verdict || part.verdict->cost() < search.verdict->cost()))
    search.verdict = std::move(part.verdict);
}

void add_campaign(ReportContents& contents, const fs::path& input) {
  const CampaignFolder folder = folder_of(input);
  const Plan plan = folder.read_plan();
  CampaignSummary summary{plan.title + (plan.work.is_rehearsal() ? " (a rehearsal)" : "")};
  std::map<std::pair<std::string, std::string>, std::size_t> positions;
  for (const TaskStatus& status : read_status(folder, plan, AskSlurm::Yes).tasks) {
    ++summary.stages[name_of(status.stage)];
    if (status.stage == Stage::Failed)
      summary.failures.emplace_back(status.task->name(), status.reason);
    std::vector<JournalRun> runs =
        read_journal(folder.journal(status.task->name()), &contents.warnings);
    if (runs.empty() || runs.back().results.empty()) continue;
    JournalRun& run = runs.back();
    const auto [known, is_new] =
        positions.try_emplace({status.task->size, run.gpu}, contents.searches.size());
    if (is_new) {
      contents.searches.push_back({plan.title, case_text(status.task->size, plan.work.flushes_l2),
                                   gpu_name_in(run.gpu), "campaign", std::move(run.results),
                                   std::move(run.verdict)});
      if (const Winner* const winner = status.winner())
        contents.searches.back().rate_in_1_us = {
            winner->rate.value * winner->variant.time_us.value_or(1), winner->rate.unit};
    } else {
      join_part(contents.searches[known->second], std::move(run));
    }
  }
  contents.campaigns.push_back(std::move(summary));
}

void add_file(ReportContents& contents, const fs::path& file) {
  if (fs::is_regular_file(file) && !fs::is_empty(file) && looks_like_journal(file)) {
    add_journal(contents, file);
    return;
  }
  std::string text = read_maybe_gzipped(file);
  const auto has_key = [&](const char* key) {
    return text.find(fmt::format("\"{}\"", key)) != std::string::npos;
  };
  if (has_key("launchfit_survey")) {
    contents.surveys.push_back(parse_survey(text, file));
  } else if (has_key("invalidity") || has_key("tune_params_keys") ||
             (has_key("results") && !has_key("kernels"))) {
    add_results(contents, file, parse_results(std::move(text), file.string(), true));
  } else {
    check_file_size(file, text.size(), max_profile_mebibytes);
    add_profile(contents, parse_profile(std::move(text), file.string()));
  }
}

std::set<fs::path> files_of(const fs::path& input) {
  if (!fs::is_directory(input)) return {input};
  std::set<fs::path> files{fs::directory_iterator{input}, {}};
  std::erase_if(files, [](const fs::path& file) {
    const std::string name = folded(file.filename().string());
    return name.starts_with('.') || !(name.ends_with(".json") || name.ends_with(".json.gz"));
  });
  if (files.empty())
    throw InputError(input.string() + ": holds no plan, *.json or *.json.gz; name the files");
  return files;
}

}  // namespace

void ReportContents::read(const fs::path& input) {
  const std::string extension = folded(input.extension().string());
  const fs::path name = fs::absolute(input).lexically_normal();
  sources.push_back((name.has_filename() ? name : name.parent_path()).filename().string());
  if (extension == ".yaml" || extension == ".yml" || extension == ".campaign" ||
      fs::exists(CampaignFolder{input}.plan_file())) {
    add_campaign(*this, input);
    return;
  }
  for (const fs::path& file : files_of(input)) add_file(*this, file);
}

}  // namespace launchfit::detail::inline report
