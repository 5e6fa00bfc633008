#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "tools/campaign/campaign_file.hpp"
#include "tools/campaign/collector.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tools/tune/progress.hpp"

namespace launchfit::tools {
namespace {

/// Each a task or size, and what it lacks.
std::vector<Row> what_is_incomplete(const Survey& found, const std::vector<Finding>& findings) {
  std::vector<Row> rows;
  std::set<std::string> sizes;
  for (const TaskStatus& status : found.tasks) {
    if (status.stage == Stage::Done || status.stage == Stage::Skipped) continue;
    sizes.insert(status.task->size);
    const char* const stage = status.stage == Stage::Unknown ? "submitted" : name_of(status.stage);
    rows.push_back(
        {status.task->name(), stage + (status.reason.empty() ? "" : ": " + status.reason)});
  }
  for (const Finding& finding : findings) {
    if (!finding.is_whole && sizes.insert(finding.size).second)
      rows.push_back({finding.size, fmt::format("its parts ran on different GPUs; ask for one "
                                                "model, delete tasks/{}.*.json and submit again",
                                                finding.size)});
  }
  return rows;
}

void print_collection_json(const Plan& plan, const std::vector<Finding>& findings,
                           const std::vector<Row>& incomplete) {
  Json results = Json::array();
  for (const auto& [size, winner, is_whole, file, action] : findings) {
    results.push_back({{"size", size},
                       {"device", winner.device.name},
                       {"parameters", to_json(winner.variant.parameters)},
                       {"time_us", winner.variant.time_us.value_or(0)},
                       {"rate", winner.rate.value},
                       {"unit", winner.rate.unit},
                       {"whole", is_whole},
                       {"profile", file.string()},
                       {"action", action}});
  }
  Json missing = Json::array();
  for (const Row& row : incomplete) missing.push_back({{"task", row[0]}, {"reason", row[1]}});
  print_json(
      {{"rehearsal", plan.work.is_rehearsal()}, {"results", results}, {"incomplete", missing}});
}

void print_collection(const std::vector<Finding>& findings, std::vector<Row> incomplete) {
  std::map<std::string, std::vector<Row>> tables;
  std::set<std::string> files;
  for (const auto& [size, winner, is_whole, file, action] : findings) {
    std::vector<Row>& rows = tables[describe(winner.device)];
    if (rows.empty()) rows.push_back({"size", "time", winner.rate.unit, "gain", "profile", "best"});
    const detail::TunedVariant& best = winner.variant;
    rows.push_back(
        {size + (is_whole ? "" : " (in part)"), detail::time_text(best.time_us.value_or(0)),
         fmt::format("{:.5g}", winner.rate.value),
         best.gain > 0 ? fmt::format("{:.2f}x", best.gain) : "-", action, best.parameters.text()});
    files.insert(file.string());
  }
  for (const auto& [gpu, rows] : tables) {
    fmt::print("{}\n", gpu);
    print_table(rows);
    fmt::print("\n");
  }
  for (const std::string& file : files) fmt::print("Profile: {}\n", file);
  if (incomplete.empty()) return;
  incomplete.insert(incomplete.begin(), {"incomplete", ""});
  print_table(incomplete);
}

}  // namespace

ExitStatus campaign_collect(const CampaignArguments& arguments) {
  const CampaignFolder folder = folder_of(arguments.campaign);
  const Plan plan = folder.read_plan();
  const Survey found = survey(folder, plan, AskSlurm::Yes);
  std::vector<Finding> findings = findings_of(found);
  save_findings(plan, findings);
  const std::vector<Row> incomplete = what_is_incomplete(found, findings);
  if (arguments.json) {
    print_collection_json(plan, findings, incomplete);
  } else if (findings.empty() && incomplete.empty()) {
    fmt::print("Nothing to collect: {}.\n", found.summary());
  } else {
    print_collection(findings, incomplete);
  }
  if (plan.work.is_rehearsal())
    print_message("note",
                  "this is a rehearsal: the times were replayed, and no GPU is served them");
  return incomplete.empty() ? Done : No;
}

}  // namespace launchfit::tools
