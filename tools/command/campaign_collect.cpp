#include <spdlog/fmt/fmt.h>

#include "campaign/campaign_file.hpp"
#include "campaign/collector.hpp"
#include "support/text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tools/command/progress.hpp"

namespace launchfit::tools {
namespace {

/// Each a task or size, and what it lacks.
std::vector<Row> what_is_incomplete(const CampaignStatus& found,
                                    const std::vector<SizeWinner>& winners) {
  std::vector<Row> rows;
  std::set<std::string> sizes;
  for (const TaskStatus& status : found.tasks) {
    if (status.stage == Stage::Done || status.stage == Stage::Skipped) continue;
    sizes.insert(status.task->size);
    const char* const stage = status.stage == Stage::Unknown ? "submitted" : name_of(status.stage);
    rows.push_back(
        {status.task->name(), stage + (status.reason.empty() ? "" : ": " + status.reason)});
  }
  for (const SizeWinner& each : winners) {
    if (each.is_disputed) {
      rows.push_back({each.size,
                      "most configurations contradict the default; list the values of a right one "
                      "first, or give a reference or a tolerance, and plan again"});
    }
    if (!each.is_whole && sizes.insert(each.size).second)
      rows.push_back({each.size, fmt::format("its parts ran on different GPUs; ask for one "
                                             "model, delete tasks/{}.*.json and submit again",
                                             each.size)});
  }
  return rows;
}

void print_collection_json(const Plan& plan, const std::vector<SizeWinner>& winners,
                           const std::vector<Row>& incomplete) {
  Json results = Json::array();
  for (const auto& [size, winner, is_whole, is_disputed, file, action] : winners) {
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

void print_collection(const std::vector<SizeWinner>& winners, std::vector<Row> incomplete) {
  std::map<std::string, std::vector<Row>> tables;
  std::set<std::string> files;
  for (const auto& [size, winner, is_whole, is_disputed, file, action] : winners) {
    std::vector<Row>& rows = tables[describe(winner.device)];
    if (rows.empty()) rows.push_back({"size", "time", winner.rate.unit, "gain", "profile", "best"});
    const TunedVariant& best = winner.variant;
    rows.push_back({size + (is_whole ? "" : " (in part)"), time_text(best.time_us.value_or(0)),
                    fmt::format("{:.5g}", winner.rate.value),
                    best.gain > 0 ? fmt::format("{:.2f}x", best.gain) : "-", action,
                    best.parameters.text()});
    if (!is_disputed) files.insert(file.string());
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
  const CampaignStatus found = read_status(folder, plan, AskSlurm::Yes);
  std::vector<SizeWinner> winners = size_winners(folder, found);
  save_winners(plan, winners);
  const std::vector<Row> incomplete = what_is_incomplete(found, winners);
  if (arguments.json) {
    print_collection_json(plan, winners, incomplete);
  } else if (winners.empty() && incomplete.empty()) {
    fmt::print("Nothing to collect: {}.\n", found.summary());
  } else {
    print_collection(winners, incomplete);
  }
  if (plan.work.is_rehearsal())
    print_message("note",
                  "this is a rehearsal: the times were replayed, and no GPU is served them");
  return incomplete.empty() ? Done : No;
}

}  // namespace launchfit::tools
