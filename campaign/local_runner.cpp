#include "campaign/local_runner.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spdlog/fmt/fmt.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <map>
#include <thread>

#include "service/device/platform.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "tuning/formats/journal.hpp"

namespace launchfit::detail::inline campaign {
namespace {

class LocalRun {
 public:
  LocalRun(const CampaignFolder& folder, const Batch& batch, const std::vector<std::string>& gpus,
           const ReportLine& report)
      : folder_(folder), batch_(batch), report_(report) {
    for (const std::string& gpu : gpus) workers_.push_back({gpu});
    for (std::size_t index = 0; index < batch.tasks.size(); ++index) {
      waiting_.push_back(index);
      const std::vector<JournalRun> runs = read_journal(folder.journal(batch.tasks[index]));
      const std::string gpu = runs.empty() ? "" : gpu_name_in(runs.back().gpu);
      if (std::ranges::count(gpus, gpu) != 0) gpu_of_size_.try_emplace(size_of(index), gpu);
    }
  }

  std::size_t run() {
    bool has_passed_on_interrupt = false;
    for (bool is_busy = true; is_busy;) {
      const bool passes_on = is_interrupted() && !std::exchange(has_passed_on_interrupt, true);
      is_busy = false;
      for (std::size_t i = 0; i < workers_.size(); ++i) {
        Worker& worker = workers_[i];
        if (worker.process != 0 && passes_on) ::kill(worker.process, SIGTERM);
        if (int status = 0;
            worker.process != 0 && ::waitpid(worker.process, &status, WNOHANG) != 0) {
          worker.process = 0;
          settle(batch_.tasks[worker.index], status);
        }
        if (worker.process == 0 && !is_interrupted()) start_next(i);
        is_busy = is_busy || worker.process != 0;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
    return done_;
  }

 private:
  struct Worker {
    std::string gpu;
    pid_t process = 0;
    std::size_t index = 0;
  };

  [[nodiscard]] std::string size_of(std::size_t index) const {
    return batch_.tasks[index].substr(0, batch_.tasks[index].find('.'));
  }

  /// A size stays with one model of GPU, or its parts and journals could not be used together.
  void start_next(std::size_t worker) {
    const std::string& gpu = workers_[worker].gpu;
    const auto next = std::ranges::find_if(waiting_, [&](std::size_t index) {
      return gpu_of_size_.try_emplace(size_of(index), gpu).first->second == gpu;
    });
    if (next == waiting_.end()) return;
    start(worker, *next);
    waiting_.erase(next);
  }

  void start(std::size_t worker, std::size_t index) {
    constexpr mode_t as_the_umask_allows = 0666;
    const std::filesystem::path path =
        folder_.root() / CampaignFolder::log(batch_.number, std::to_string(index));
    const Descriptor log{
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, as_the_umask_allows)};
    if (log.get() < 0)
      throw SaveError(path.string() + ": cannot be written; check the folder's permissions");
    workers_[worker].index = index;
    workers_[worker].process =
        start_program({"/proc/self/exe", "campaign", "run", folder_.root().string(),
                       std::to_string(batch_.number), std::to_string(index), "--worker",
                       std::to_string(worker), "--workers", std::to_string(workers_.size())},
                      {{{log.get(), STDOUT_FILENO}, {log.get(), STDERR_FILENO}}});
  }

  void settle(const std::string& task, int wait_status) {
    TaskState state = folder_.read_state(task).value_or(TaskState{});
    const bool has_last_word = state.batch == batch_.number && state.stage != Stage::Running;
    if (wait_status != 0 && !has_last_word) {
      state = {Stage::Failed, batch_.work_digest, batch_.number, failure_in(wait_status),
               is_interrupted()};
      if (!Claim::is_held(folder_.journal(task))) folder_.write_state(task, state);
    }
    std::string outcome = "failed: " + state.reason;
    if (const std::optional<Winner>& winner = state.winner) {
      ++done_;
      outcome = fmt::format("{} on {}", time_text(winner->variant.time_us.value_or(0)),
                            winner->device.name);
    }
    report_(format_table(
        {{fmt::format("{}/{}, {}: {}", ++ended_, batch_.tasks.size(), task, outcome)}}));
  }

  const CampaignFolder& folder_;
  const Batch& batch_;
  const ReportLine& report_;
  std::vector<Worker> workers_;
  std::deque<std::size_t> waiting_;
  std::map<std::string, std::string> gpu_of_size_;
  std::size_t ended_ = 0;
  std::size_t done_ = 0;
};

}  // namespace

std::vector<std::string> gpu_names() {
  std::vector<std::string> names(static_cast<std::size_t>(make_cuda_platform()->device_count()));
  for (int ordinal = 0; std::string & name : names) name = describe_without_context(ordinal++).name;
  return names;
}

std::size_t run_locally(const CampaignFolder& folder, const Batch& batch,
                        const std::vector<std::string>& gpus, const ReportLine& report) {
  return LocalRun{folder, batch, gpus, report}.run();
}

void become_local_worker(int worker, int workers) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "launchfit");
  // Ctrl-C reaches the runner alone, which passes it on once.
  ::setpgid(0, 0);
  cpu_set_t cores{};
  if (::sched_getaffinity(0, sizeof(cores), &cores) != 0 || CPU_COUNT(&cores) < workers) return;
  const int count = CPU_COUNT(&cores);
  int seen = 0;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && seen++ * workers / count != worker) CPU_CLR(core, &cores);
  }
  ::sched_setaffinity(0, sizeof(cores), &cores);
}

}  // namespace launchfit::detail::inline campaign
