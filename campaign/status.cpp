#include "campaign/status.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>
#include <unordered_map>

#include "campaign/slurm.hpp"
#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline campaign {
namespace {

/// One handing-over of a task.
struct Attempt {
  const Batch* batch;
  std::size_t index;
};

struct Ending {
  const char* state;
  const char* in_log;  ///< What Slurm writes there, for when it has forgotten the job.
  const char* words;
};

constexpr auto endings =
    std::to_array<Ending>({{"TIMEOUT", "DUE TO TIME LIMIT", "reached its time limit"},
                           {"PREEMPTED", "DUE TO PREEMPTION", "was pre-empted"},
                           {"NODE_FAIL", "DUE TO NODE FAILURE", "lost its node"},
                           {"OUT_OF_MEMORY", "oom_kill", "ran out of memory"},
                           {"OUT_OF_MEMORY", "oom-kill", "ran out of memory"},
                           {"CANCELLED", "CANCELLED AT", "was cancelled"}});

std::string tail_of(const std::filesystem::path& log) {
  constexpr std::streamoff most_bytes = 2048;
  std::ifstream input{log, std::ios::binary | std::ios::ate};
  if (!input) return "";
  input.seekg(std::max<std::streamoff>(std::streamoff{input.tellg()} - most_bytes, 0));
  return {std::istreambuf_iterator<char>{input}, {}};
}

enum class LoggedEnd : std::uint8_t { None, MayBeRequeued, Final };

/// The last ending that a job's log shows. Slurm may queue a job again after it was pre-empted or
/// lost its node.
LoggedEnd logged_end(const std::filesystem::path& log) {
  LoggedEnd end = LoggedEnd::None;
  for (const std::string& line : split(tail_of(log), '\n')) {
    const auto has = [&](const char* words) { return line.find(words) != std::string::npos; };
    if (has(setup_failed_mark)) {
      end = LoggedEnd::Final;
    } else if (has("CANCELLED AT")) {
      end =
          has("DUE TO") && !has("DUE TO TIME LIMIT") ? LoggedEnd::MayBeRequeued : LoggedEnd::Final;
    }
  }
  return end;
}

/// For a task that did not live to give a reason of its own.
std::string why_it_ended(const TaskStatus& status, const std::string& slurm_state,
                         bool has_started) {
  const std::string tail = tail_of(status.log);
  for (const auto& [state, in_log, words] : endings) {
    if (slurm_state.empty() ? tail.find(in_log) != std::string::npos : slurm_state == state)
      return words;
  }
  if (has_started)
    return status.state && status.state->was_interrupted ? "was interrupted" : "was killed";
  Words lines = split(tail, '\n');
  std::erase(lines, setup_failed_mark);
  if (lines.empty() && !tail.empty()) return "did not start: its setup failed";
  return lines.empty() ? "was cancelled or lost before it started"
                       : "did not start: " + lines.back();
}

class StatusReader {
 public:
  StatusReader(const CampaignFolder& folder, const Plan& plan) : folder_(folder), plan_(plan) {
    for (const Batch& batch : batches_) {
      if (batch.is_local && Claim::is_held(folder.batch_file(batch.number)))
        live_batches_.insert(batch.number);
      for (std::size_t i = 0; i < batch.tasks.size(); ++i)
        attempts_[batch.tasks[i]].push_back({&batch, i});
    }
  }

  CampaignStatus run(AskSlurm ask) {
    CampaignStatus found{.last_batch = batches_.empty() ? 0 : batches_.back().number};
    std::set<const Batch*> open_batches;
    for (const PlannedTask& task : plan_.tasks) {
      TaskStatus& status = found.tasks.emplace_back(TaskStatus{&task});
      read_state(status);
      for (const auto& [batch, index] : attempts_[task.name()]) {
        if (!batch->is_local && status.winner() == nullptr) open_batches.insert(batch);
      }
    }
    try {
      if (ask == AskSlurm::Yes && !open_batches.empty()) jobs_ = ask_for_jobs(plan_, open_batches);
    } catch (const Error& error) {
      found.slurm_fault = error.what();
    }
    for (TaskStatus& status : found.tasks) {
      // It may have finished since it was read, and before Slurm answered.
      if (jobs_ && status.winner() == nullptr) read_state(status);
      judge(status);
    }
    return found;
  }

 private:
  void read_state(TaskStatus& status) const {
    status.state = folder_.read_state(status.task->name());
    const bool is_damaged = status.state && status.state->work_digest.empty();
    if (status.state && status.state->work_digest != plan_.work_digest && !is_damaged)
      status.state.reset();
  }

  [[nodiscard]] const SlurmJob* job_of(const Attempt& attempt) const {
    if (!jobs_) return nullptr;
    const auto found = jobs_->jobs.find({attempt.batch->number, attempt.index});
    return found == jobs_->jobs.end() ? nullptr : &found->second;
  }

  static bool has_started(const TaskStatus& status, const Attempt& attempt) {
    return status.state && status.state->batch == attempt.batch->number;
  }

  [[nodiscard]] std::filesystem::path log_of(const Attempt& attempt) const {
    return folder_.root() /
           CampaignFolder::log(attempt.batch->number, std::to_string(attempt.index));
  }

  void point_at(TaskStatus& status, const Attempt& attempt) const {
    const auto& [batch, index] = attempt;
    status.log = log_of(attempt);
    status.job = batch->job.empty() ? "" : fmt::format("{}_{}", batch->job, index);
    if (const SlurmJob* const job = job_of(attempt)) status.job = job->id;
  }

  /// Nothing once that attempt is over.
  [[nodiscard]] std::optional<Stage> live_stage(const TaskStatus& status,
                                                const Attempt& attempt) const {
    const bool is_started = has_started(status, attempt);
    const bool has_failed = is_started && status.state && status.state->stage == Stage::Failed;
    if (attempt.batch->is_local) {
      if (has_failed || !live_batches_.contains(attempt.batch->number)) return std::nullopt;
      return is_started ? Stage::Running : Stage::Queued;
    }
    const SlurmJob* const job = job_of(attempt);
    if (job != nullptr && !job->has_ended())
      return job->is_waiting() ? Stage::Queued : Stage::Running;
    // A task is handed over again only once it has ended, or on the user's word.
    const Batch& latest = *attempts_.at(status.task->name()).back().batch;
    const bool is_superseded = &latest != attempt.batch && (latest.is_local || !latest.job.empty());
    if (is_superseded || (status.state && status.state->batch > attempt.batch->number))
      return std::nullopt;
    if (!jobs_) return has_failed ? std::nullopt : std::optional{Stage::Unknown};
    if (attempt.batch->job.empty() || jobs_->seen.contains(attempt.batch->number))
      return std::nullopt;
    // Slurm does not show the job, so only the task and its log can say that it is over.
    const LoggedEnd end = logged_end(log_of(attempt));
    const bool is_over = end == LoggedEnd::Final || (has_failed && end == LoggedEnd::None);
    return is_over ? std::nullopt : std::optional{Stage::Unknown};
  }

  /// For an attempt that is not over.
  [[nodiscard]] std::string why_it_is(Stage stage, const Attempt& attempt) const {
    if (jobs_ && stage == Stage::Unknown) return "squeue does not show its job";
    const SlurmJob* const job = job_of(attempt);
    if (job == nullptr || stage != Stage::Queued) return "";
    Words parts;
    if (job->state != "PENDING") parts.push_back(job->state);
    if (!job->reason.empty() && job->reason != "None") parts.push_back(job->reason);
    return fmt::format("{}", fmt::join(parts, ": "));
  }

  void judge(TaskStatus& status) {
    const Attempt* last = nullptr;
    for (const Attempt& attempt : attempts_[status.task->name()]) {
      if (const auto stage =
              status.winner() == nullptr ? live_stage(status, attempt) : std::nullopt) {
        point_at(status, attempt);
        status.stage = *stage;
        status.reason = why_it_is(*stage, attempt);
        return;
      }
      const Batch& batch = *attempt.batch;
      const bool was_taken = !batch.job.empty() || job_of(attempt) != nullptr;
      if (has_started(status, attempt) || (was_taken && batch.work_digest == plan_.work_digest))
        last = &attempt;
    }
    if (last != nullptr) point_at(status, *last);
    if (status.winner() != nullptr) {
      status.stage = Stage::Done;
    } else if (status.task->is_skipped) {
      status.stage = Stage::Skipped;
    } else if (last != nullptr || status.state) {
      status.stage = Stage::Failed;
      status.reason = reason_for(status, last);
    }
  }

  [[nodiscard]] std::string reason_for(const TaskStatus& status, const Attempt* last) const {
    const std::optional<TaskState>& state = status.state;
    const bool is_its_word =
        state && (last == nullptr || has_started(status, *last) || state->work_digest.empty());
    if (is_its_word && state->stage == Stage::Failed && !state->was_interrupted)
      return state->reason;
    const SlurmJob* const job = last == nullptr ? nullptr : job_of(*last);
    return why_it_ended(status, job == nullptr ? "" : job->state, is_its_word);
  }

  const CampaignFolder& folder_;
  const Plan& plan_;
  const std::vector<Batch> batches_ = folder_.read_batches();
  std::set<int> live_batches_;
  std::unordered_map<std::string, std::vector<Attempt>> attempts_;
  std::optional<SlurmJobs> jobs_;
};

}  // namespace

std::size_t CampaignStatus::count(Stage stage) const {
  return static_cast<std::size_t>(std::ranges::count(tasks, stage, &TaskStatus::stage));
}

std::string CampaignStatus::summary() const {
  Words counts;
  for (const Stage stage : {Stage::Done, Stage::Running, Stage::Queued, Stage::Planned,
                            Stage::Failed, Stage::Unknown, Stage::Skipped}) {
    if (count(stage) > 0) counts.push_back(fmt::format("{} {}", count(stage), name_of(stage)));
  }
  return fmt::format("{}", fmt::join(counts, ", "));
}

CampaignStatus read_status(const CampaignFolder& folder, const Plan& plan, AskSlurm ask) {
  return StatusReader{folder, plan}.run(ask);
}

}  // namespace launchfit::detail::inline campaign
