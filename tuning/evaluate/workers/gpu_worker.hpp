#pragma once

#include "tuning/evaluate/workers/worker_process.hpp"

namespace launchfit::detail::inline tuning {

/// A candidate crashed the worker, hung it, or left its GPU unusable.
struct CandidateCrash {
  std::size_t candidate = 0;
  TrialOutcome outcome = TrialOutcome::Failed;
  std::string message{};
  bool was_killed = false;
  bool is_surely_wrong = false;
};

/// The tuner's side of the process that uses one GPU. It starts a new process after a crash.
class GpuWorker {
 public:
  /// The deadline is for each launch, or batch of short ones.
  GpuWorker(std::filesystem::path program, Setup setup, double deadline_seconds)
      : program_(std::move(program)),
        setup_(std::move(setup)),
        deadline_seconds_(deadline_seconds) {}

  /// Starts a process if there is none.
  WorkerProcess& process();

  [[nodiscard]] const std::optional<GpuFound>& found() const { return found_; }

  /// As profiles name it. Known once a process has been ready.
  [[nodiscard]] const std::optional<DeviceKey>& device() const { return device_; }

  [[nodiscard]] bool is_idle() const { return process_ && state_ == State::Idle; }
  [[nodiscard]] bool is_measuring() const { return process_ && state_ == State::Measuring; }

  /// Whether this process has yet to run anything to its end.
  [[nodiscard]] bool is_fresh() const { return is_fresh_; }

  void begin(MeasureRequest request, const CompiledKernel& inspector,
             const CompiledKernel& reference);

  /// After `wait_for_events`. Throws for a failure that is not one candidate's.
  std::variant<std::monostate, MeasureResult, CandidateCrash> collect();

  /// Ends the process, and any request with it.
  void stop() { process_.reset(); }

 private:
  enum class State { Starting, Idle, Measuring };

  std::variant<std::monostate, MeasureResult, CandidateCrash> take(Message message);
  CandidateCrash fail_running(TrialOutcome outcome, std::string message, bool was_killed = false);

  std::filesystem::path program_;
  Setup setup_;
  double deadline_seconds_;
  std::optional<WorkerProcess> process_;
  State state_ = State::Starting;
  bool is_fresh_ = true;
  std::optional<Step> running_;
  std::optional<GpuFound> found_;
  std::optional<DeviceKey> device_;
};

}  // namespace launchfit::detail::inline tuning
