#include <spdlog/fmt/fmt.h>

#include "campaign/campaign_file.hpp"
#include "campaign/status.hpp"
#include "support/text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tools/command/progress.hpp"
#include "tuning/formats/journal.hpp"

namespace launchfit::tools {
namespace {

struct SoFar {
  std::size_t configurations = 0;
  std::string gpu{};
  std::optional<Observation> best{};
};

SoFar so_far(const CampaignFolder& folder, const TaskStatus& status) {
  if (!status.state) return {};
  if (const Winner* const winner = status.winner()) {
    return {status.state->configurations, winner->device.name,
            Observation{winner->variant.parameters, winner->variant.time_us}};
  }
  const std::vector<JournalRun> runs = read_journal(folder.journal(status.task->name()));
  if (runs.empty()) return {};
  SoFar known{runs.back().results.size(), gpu_name_in(runs.back().gpu)};
  if (const TrialRecord* const best = best_of(runs.back().results))
    known.best = {best->parameters, best->time_us()};
  return known;
}

Json status_json(const TaskStatus& status, const SoFar& known) {
  Json best;
  if (known.best)
    best = {{"parameters", to_json(known.best->parameters)},
            {"time_us", known.best->time_us.value_or(0)}};
  const TaskState state = status.state.value_or(TaskState{});
  return {{"task", status.task->name()},
          {"state", name_of(status.stage)},
          {"reason", status.reason},
          {"job", status.job},
          {"log", status.log.string()},
          {"device", known.gpu},
          {"configurations", known.configurations},
          {"resumed", state.resumed},
          {"warm_from", state.warm_from},
          {"best", best}};
}

Row status_row(const TaskStatus& status, const SoFar& known, const CampaignFolder& folder) {
  std::string remark = status.reason;
  if (status.stage == Stage::Failed && std::filesystem::exists(status.log))
    remark += fmt::format(" ({})", status.log.lexically_relative(folder.root()).string());
  if (remark.empty() && known.best) remark = known.best->parameters.text();
  return {status.task->name(),
          name_of(status.stage),
          status.job,
          known.gpu,
          status.state ? std::to_string(known.configurations) : "",
          known.best ? time_text(known.best->time_us.value_or(0)) : "",
          remark};
}

}  // namespace

ExitStatus campaign_status(const CampaignArguments& arguments) {
  const CampaignFolder folder = folder_of(arguments.campaign);
  const Plan plan = folder.read_plan();
  const CampaignStatus found = read_status(folder, plan, AskSlurm::Yes);
  if (!found.slurm_fault.empty())
    print_message("warning", found.slurm_fault + ". What Slurm may still have shows as unknown");

  if (arguments.json) {
    Json tasks = Json::array();
    for (const TaskStatus& status : found.tasks)
      tasks.push_back(status_json(status, so_far(folder, status)));
    Json counts = Json::object();
    for (std::size_t i = 0; i < stage_names.size(); ++i)
      counts[stage_names.at(i)] = found.count(static_cast<Stage>(i));
    print_json({{"rehearsal", plan.work.is_rehearsal()}, {"counts", counts}, {"tasks", tasks}});
    return Done;
  }
  std::vector<Row> rows{{"task", "state", "job", "GPU", "tried", "best", "parameters or reason"}};
  for (const TaskStatus& status : found.tasks)
    rows.push_back(status_row(status, so_far(folder, status), folder));
  print_table(rows);
  fmt::print("{}, in {}.\n", found.summary(), folder.root().string());
  return Done;
}

}  // namespace launchfit::tools
