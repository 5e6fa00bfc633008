#include <spdlog/fmt/fmt.h>

#include "campaign/planner.hpp"
#include "campaign/status.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {

ExitStatus campaign_plan(const CampaignArguments& arguments) {
  const CampaignFile campaign = read_campaign_file(arguments.campaign);
  const CampaignFolder folder{campaign.folder};
  const auto [plan, notices] = make_plan(campaign, folder);
  folder.write_plan(plan);
  for (const std::string& notice : notices) print_message("note", notice);

  std::vector<Row> rows{{"task", "candidates", ""}};
  Json tasks = Json::array();
  std::size_t done = 0;
  std::size_t skipped = 0;
  for (const TaskStatus& status : read_status(folder, plan, AskSlurm::No).tasks) {
    const PlannedTask& task = *status.task;
    const bool is_done = status.stage == Stage::Done;
    std::string remark = is_done ? "done" : "";
    if (task.is_skipped) remark = "skipped: the profile has it";
    skipped += task.is_skipped ? 1 : 0;
    done += is_done && !task.is_skipped ? 1 : 0;
    rows.push_back({task.name(),
                    task.candidates ? std::to_string(*task.candidates) : "too many to count",
                    remark});
    if (!arguments.json) continue;
    tasks.push_back({{"task", task.name()},
                     {"candidates", task.candidates ? Json(*task.candidates) : Json{}},
                     {"skipped", task.is_skipped},
                     {"done", is_done}});
  }
  if (arguments.json) {
    print_json({{"folder", folder.root().string()},
                {"rehearsal", plan.work.is_rehearsal()},
                {"tasks", tasks}});
    return Done;
  }
  print_table(rows);
  fmt::print("{} to run, {} done, {} skipped. The {} is in {}.\n",
             plan.tasks.size() - done - skipped, done, skipped,
             plan.work.is_rehearsal() ? "rehearsal" : "plan", folder.root().string());
  return Done;
}

}  // namespace launchfit::tools
