#include <spdlog/fmt/fmt.h>

#include "campaign/local_runner.hpp"
#include "campaign/planner.hpp"
#include "campaign/slurm.hpp"
#include "campaign/status.hpp"
#include "campaign/task_runner.hpp"
#include "support/interrupt.hpp"
#include "support/join.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"
#include "tools/command/progress.hpp"

namespace launchfit::tools {
namespace {

/// Slurm's default, less the one index that it leaves over.
constexpr std::size_t usual_array_size = 1000;

std::string tasks_text(std::size_t count) {
  return fmt::format("{} task{}", count, count == 1 ? "" : "s");
}

class Submission {
 public:
  explicit Submission(const CampaignArguments& arguments) : arguments_(arguments) {
    check_plan_is_current(campaign_, plan_);
    // Two at once would each find the same tasks to start.
    if (arguments.yes) turn_.emplace(folder_.root() / "submit.lock");
    found_ = read_status(folder_, plan_, AskSlurm::Yes);
    if (!found_.slurm_fault.empty()) {
      throw Error(
          fmt::format("nothing is submitted, since Slurm did not say which tasks it still has: {}. "
                      "Run this where squeue works",
                      found_.slurm_fault));
    }
    const std::size_t active =
        found_.count(Stage::Queued) + found_.count(Stage::Running) + unknown_left();
    const std::size_t most = arguments.local ? max_tasks : campaign_.site.most_queued;
    for (const TaskStatus& status : found_.tasks) {
      const bool is_given_up = status.stage == Stage::Unknown && arguments.resubmit_unknown;
      if (status.stage != Stage::Planned && status.stage != Stage::Failed && !is_given_up) continue;
      if (active + due_.size() < most) {
        due_.push_back(&status);
      } else {
        ++held_back_;
      }
    }
  }

  ExitStatus run() {
    ExitStatus status = Done;
    if (!arguments_.json) list_tasks();
    if (!due_.empty()) status = arguments_.local ? start_here() : start_on_slurm();
    if (held_back_ > 0)
      print_message("note", fmt::format("most_queued holds back {}; submit again later",
                                        tasks_text(held_back_)));
    if (unknown_left() > 0) {
      print_message(
          "warning",
          fmt::format("squeue does not show the jobs of {}, which are not submitted again. They "
                      "may be another user's, on a cluster that did not answer, or over and "
                      "forgotten; if you know that they have ended, add --resubmit-unknown",
                      tasks_text(unknown_left())));
    }
    if (arguments_.json) {
      print_json({{"dry_run", !arguments_.yes},
                  {"tasks", started_},
                  {"jobs", jobs_},
                  {"held_back", held_back_},
                  {"unknown", unknown_left()}});
    } else if (due_.empty()) {
      fmt::print("Nothing to submit: {}.\n", found_.summary());
    } else if (!arguments_.yes) {
      fmt::print("Nothing was started. Add --yes to start {}.\n", tasks_text(due_.size()));
    }
    return status;
  }

 private:
  template <typename... Values>
  void say(fmt::format_string<Values...> format, Values&&... values) const {
    if (!arguments_.json) fmt::print(format, std::forward<Values>(values)...);
    std::fflush(stdout);
  }

  [[nodiscard]] std::size_t unknown_left() const {
    return arguments_.resubmit_unknown ? 0 : found_.count(Stage::Unknown);
  }

  void list_tasks() const {
    std::vector<Row> rows{{"task", "start"}};
    for (const TaskStatus* status : due_)
      rows.push_back({status->task->name(),
                      status->stage == Stage::Planned ? "new" : "again: " + status->reason});
    if (!due_.empty()) print_table(rows);
  }

  /// The next `most` of the tasks that are due.
  Batch next_batch(std::size_t most) {
    Batch batch{++found_.last_batch, plan_.work_digest, {}, arguments_.local};
    for (std::size_t i = started_.size(); i < due_.size() && batch.tasks.size() < most; ++i)
      batch.tasks.push_back(due_[i]->task->name());
    return batch;
  }

  /// Before it can start, so that no task ever runs unknown.
  void record(const Batch& batch) const {
    folder_.write_batch(batch);
    std::filesystem::create_directories(
        (folder_.root() / CampaignFolder::log(0, "")).parent_path());
  }

  ExitStatus start_here() {
    const Words gpus = arguments_.yes && !plan_.work.is_rehearsal() ? gpu_names() : Words(1);
    const Batch batch = next_batch(max_tasks);
    started_ = batch.tasks;
    if (!arguments_.yes) return Done;
    record(batch);
    const Claim alive{folder_.batch_file(batch.number)};
    turn_.reset();
    say("Running {} here, {} at a time.\n", tasks_text(due_.size()),
        std::min(gpus.size(), due_.size()));
    catch_first_interrupt();
    const std::size_t done = run_locally(
        folder_, batch, gpus, [](const std::string& line) { print_message("progress", line); });
    say("Finished {} of {}.\n", done, tasks_text(due_.size()));
    if (is_interrupted()) print_message("warning", "interrupted; run the same command to go on");
    return done == due_.size() ? Done : No;
  }

  [[nodiscard]] std::size_t array_size() const {
    try {
      return std::min(ask_for_array_size(), campaign_.site.array_size);
    } catch (const Error& error) {
      const std::string message = fmt::format(
          "Slurm does not answer here: {}. Submit from a login node, or use --local", error.what());
      if (arguments_.yes) throw Error(message);
      print_message("warning", message);
      return std::min(usual_array_size, campaign_.site.array_size);
    }
  }

  ExitStatus start_on_slurm() {
    const std::size_t most = array_size();
    if (!arguments_.yes)
      say("\nThe job script:\n{}\n", job_script(campaign_.site, folder_, found_.last_batch + 1));
    while (started_.size() < due_.size()) {
      Batch batch = next_batch(most);
      Words words = sbatch_words(campaign_.site, folder_, plan_, batch);
      if (!arguments_.yes) {
        std::ranges::transform(words, words.begin(), shell_word);
        say("{}\n", fmt::format("{}", fmt::join(words, " ")));
      } else if (!hand_over(batch, words)) {
        return No;
      }
      started_.insert(started_.end(), batch.tasks.begin(), batch.tasks.end());
    }
    return Done;
  }

  bool hand_over(Batch& batch, const Words& words) {
    record(batch);
    CampaignFolder::write(folder_.script(batch.number),
                          job_script(campaign_.site, folder_, batch.number));
    try {
      run_sbatch(words, batch);
    } catch (const Error& error) {
      print_message(
          "error",
          fmt::format("{}. {} tasks are not submitted; correct the \"slurm\" settings in {}, or "
                      "set most_queued to the site's limit, and submit again",
                      error.what(), due_.size() - started_.size(), campaign_.file.string()));
      return false;
    }
    folder_.write_batch(batch);
    jobs_.push_back(batch.job);
    say("Submitted {} as job array {}.\n", tasks_text(batch.tasks.size()), batch.job);
    return true;
  }

  const CampaignArguments& arguments_;
  const CampaignFile campaign_ = read_campaign_file(arguments_.campaign);
  const CampaignFolder folder_{campaign_.folder};
  const Plan plan_ = folder_.read_plan();
  std::optional<Claim> turn_;
  CampaignStatus found_;
  std::vector<const TaskStatus*> due_;
  std::size_t held_back_ = 0;
  Words started_;
  Words jobs_;
};

}  // namespace

ExitStatus campaign_submit(const CampaignArguments& arguments) {
  return Submission{arguments}.run();
}

ExitStatus campaign_run(const TaskArguments& arguments) {
  if (arguments.workers > 0) become_local_worker(arguments.worker, arguments.workers);
  const CampaignFolder folder{arguments.folder};
  Progress progress;
  const TaskState state =
      run_task(folder, arguments.batch, static_cast<std::size_t>(arguments.index), arguments.worker,
               progress);
  progress.erase();
  if (!state.winner) print_message("error", state.reason);
  return state.winner ? Done : No;
}

}  // namespace launchfit::tools
