#pragma once

#include <deque>
#include <functional>
#include <list>

#include "tuning/evaluate/workers/worker_process.hpp"

namespace launchfit::detail::inline tuning {

struct CompileResult {
  std::optional<Compilation> made{};
  TrialOutcome outcome = TrialOutcome::Measured;  ///< With `message`, why nothing was made.
  std::string message{};
  double seconds = 0;
};

/// Compiles each job in a process of its own pool, so a crash or a hang costs only that job.
class CompilePool {
 public:
  using Done = std::function<void(CompileResult)>;
  using JobId = std::size_t;

  CompilePool(std::filesystem::path program, int most_workers, double deadline_seconds)
      : program_(std::move(program)),
        most_workers_(static_cast<std::size_t>(most_workers)),
        deadline_seconds_(deadline_seconds) {}

  /// Starts workers ahead of their first jobs.
  void warm_up(std::size_t count);

  /// Jobs start in the order given.
  JobId submit(CompileJob job, Done done);
  /// How long a worker has had it; 0 if none has.
  [[nodiscard]] double seconds_in(JobId id) const;

  [[nodiscard]] std::size_t unfinished() const;
  [[nodiscard]] bool has_idle_core() const { return unfinished() < most_workers_; }

  /// For `wait_for_events`.
  [[nodiscard]] std::vector<WorkerProcess*> processes();

  /// Calls `done` for each job that has ended. Throws for a failure that is not one job's.
  void collect();

  /// Forgets every job, and ends the workers that are busy.
  void abandon();
  /// The same for one job that has started.
  void abandon(JobId id);

 private:
  struct Order {
    CompileJob job;
    Done done;
    JobId id;
    bool is_retry = false;
  };

  struct Worker {
    WorkerProcess process;
    std::optional<Order> order{};  ///< Nothing while it is idle.
    double since = 0;
    int jobs = 0;
    explicit Worker(const std::filesystem::path& program) : process(program, compile_role) {}
  };

  void start_waiting_jobs();
  [[nodiscard]] CompileResult result_of(
      std::variant<std::monostate, Message, WorkerExit> event) const;

  std::filesystem::path program_;
  std::size_t most_workers_;
  double deadline_seconds_;
  std::list<Worker> workers_;
  std::deque<Order> waiting_;
  JobId last_id_ = 0;
};

}  // namespace launchfit::detail::inline tuning
