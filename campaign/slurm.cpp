#include "campaign/slurm.hpp"

#include <spdlog/fmt/fmt.h>

#include <charconv>

#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline campaign {
namespace {

/// Jobs are found by name, which is known before `sbatch` answers and survives a reuse of ids.
std::string job_name(const Plan& plan, int batch) {
  return fmt::format("launchfit-{}-{}", plan.id, batch);
}

std::optional<std::size_t> leading_number(std::string_view text) {
  std::size_t number = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  return is_number ? std::optional{number} : std::nullopt;
}

void add_jobs(const Plan& plan, const std::string& cluster, const std::vector<int>& batches,
              SlurmJobs& found) {
  constexpr std::size_t most_names = 2000;  // One word of a command may take 128 KiB.
  std::map<std::string, int> by_name;
  Words names;
  for (const int batch : batches) by_name[names.emplace_back(job_name(plan, batch))] = batch;
  Words words{"squeue",  "--noheader",   "--all",
              "--array", "--states=all", "--format=%j|%F|%K|%T|%r"};
  if (names.size() <= most_names) words.push_back(fmt::format("--name={}", fmt::join(names, ",")));
  if (!cluster.empty()) words.push_back("--clusters=" + cluster);

  // A user's SQUEUE_PARTITION or the like would hide jobs.
  for (const std::string& line : split(output_of(words, "SQUEUE_"), '\n')) {
    const Words fields = split(line, '|');
    if (fields.size() < 4 || !by_name.contains(fields[0])) continue;
    found.seen.insert(by_name[fields[0]]);
    const SlurmJob job{fields[1] + "_" + fields[2], fields[3], fields.size() > 4 ? fields[4] : ""};
    // Elements that ended without ever starting may share one line, which has no index.
    if (const std::optional<std::size_t> index = leading_number(fields[2])) {
      SlurmJob& known = found.jobs.try_emplace({by_name[fields[0]], *index}, job).first->second;
      if (known.has_ended()) known = job;
    }
  }
}

}  // namespace

bool SlurmJob::has_ended() const {
  // A state that a later Slurm adds counts as alive, so that its job is not submitted twice.
  constexpr auto ends =
      std::to_array<std::string_view>({"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED",
                                       "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"});
  return std::ranges::count(ends, state) != 0;
}

bool SlurmJob::is_waiting() const {
  constexpr auto waits = std::to_array<std::string_view>(
      {"PENDING", "RESV_DEL_HOLD", "SPECIAL_EXIT", "STOPPED", "SUSPENDED"});
  return state.starts_with("REQUEUE") || std::ranges::count(waits, state) != 0;
}

SlurmJobs ask_for_jobs(const Plan& plan, const std::set<const Batch*>& batches) {
  std::map<std::string, std::vector<int>> by_cluster;
  for (const Batch* batch : batches) by_cluster[batch->cluster].push_back(batch->number);
  SlurmJobs found;
  for (const auto& [cluster, numbers] : by_cluster) add_jobs(plan, cluster, numbers, found);
  return found;
}

std::size_t ask_for_array_size() {
  std::string settings = output_of({"scontrol", "show", "config"});
  std::erase(settings, ' ');
  std::size_t most = max_tasks;
  for (const std::string_view key : {"MaxArraySize=", "max_array_tasks="}) {
    if (const std::size_t at = settings.find(key); at != std::string::npos)
      most = std::min(
          most, leading_number(std::string_view{settings}.substr(at + key.size())).value_or(most));
  }
  if (most == 0)
    throw Error("this cluster allows no job arrays; run `submit --local` inside a job");
  return most;
}

std::string job_script(const Site& site, const CampaignFolder& folder, int batch) {
  // A login shell, since that is where sites define `module`.
  std::string script =
      fmt::format("#!/bin/bash -l\ntrap 'echo {}' EXIT\nset -e\n", setup_failed_mark);
  for (const std::string& line : site.setup) script += line + "\n";
  return script + fmt::format("exec {} campaign run {} {} \"$SLURM_ARRAY_TASK_ID\"\n",
                              shell_word(own_executable()), shell_word(folder.root().string()),
                              batch);
}

Words sbatch_words(const Site& site, const CampaignFolder& folder, const Plan& plan,
                   const Batch& batch) {
  // In the log's path Slurm takes % for a pattern, and a backslash to mean that there are none.
  std::string root;
  for (const char letter : folder.root().string()) root.append(letter == '%' ? 2 : 1, letter);
  if (root.find('\\') != std::string::npos) {
    throw InputError(
        folder.root().string() +
        ": Slurm cannot write logs to a path with a backslash; choose another \"folder\"");
  }
  if (std::getenv("SBATCH_CLUSTERS") != nullptr)
    throw InputError(
        "SBATCH_CLUSTERS would send jobs where squeue does not look; set SLURM_CLUSTERS instead");
  Words words{"sbatch", "--parsable", "--nodes=1", "--ntasks=1"};
  words.insert(words.end(), site.options.begin(), site.options.end());
  const std::string log =
      fmt::format("{}/{}", root, CampaignFolder::log(batch.number, "%a").string());
  // Without --error, a user's SBATCH_ERROR would take the reasons for failures elsewhere.
  words.insert(words.end(),
               {"--job-name=" + job_name(plan, batch.number),
                fmt::format("--array=0-{}", batch.tasks.size() - 1),
                "--chdir=" + folder.root().string(), "--output=" + log, "--error=" + log,
                "--open-mode=append", folder.script(batch.number).string()});
  return words;
}

void run_sbatch(const Words& words, Batch& batch) {
  const Words lines = split(output_of(words, "SBATCH_WAIT="), '\n');
  const std::optional<std::size_t> id = leading_number(lines.empty() ? "" : lines.back());
  if (!id) throw Error("sbatch gave no job id");
  batch.job = std::to_string(*id);
  if (const Words fields = split(lines.back(), ';'); fields.size() > 1) batch.cluster = fields[1];
}

}  // namespace launchfit::detail::inline campaign
