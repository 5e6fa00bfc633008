#pragma once

#include <deque>

#include "survey/replayer.hpp"
#include "tuning/evaluate/workers/worker_process.hpp"
#include "tuning/formats/capture.hpp"

namespace launchfit::detail::inline survey {

/// Thrown out of a survey that has been told to stop.
class SurveyInterrupted : public Error {
 public:
  SurveyInterrupted() : Error("the survey was interrupted") {}
};

/// Why a kernel's captures are of no use.
class NotReplayable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One worker that replays, and others that have started CUDA and are ready for when it faults.
class ReplayWorkers {
 public:
  explicit ReplayWorkers(ReplaySetup setup) : setup_(std::move(setup)) {}

  /// A `CheckResult` says how the worker ended. Throws SurveyInterrupted, and what `throw_if_fatal`
  /// does.
  std::variant<ReplayReply, CheckResult> ask(const ReplayRequest& request, double deadline_seconds);

  /// It grows whenever a worker is replaced.
  [[nodiscard]] int generation() const { return generation_; }

 private:
  ReplaySetup setup_;
  std::deque<WorkerProcess> workers_;
  int generation_ = 0;
};

struct CaptureFile {
  std::filesystem::path path;
  CapturedLaunch launch;
  double weight = 1;
};

class WorkerReplayer final : public IReplayer {
 public:
  /// Replays each at its own sizes. This and the other members throw NotReplayable.
  WorkerReplayer(ReplayWorkers& workers, std::span<const CaptureFile> captures);

  [[nodiscard]] const std::vector<ReplayedLaunch>& launches() const override { return launches_; }
  CheckResult check(std::size_t launch, const Launch& sizes) override;
  std::vector<std::vector<double>> times_us(std::size_t launch, std::span<const Launch> sizes,
                                            int rounds) override;

 private:
  struct State {
    const CaptureFile* capture;
    words::Disturbance disturbance = words::Disturbance::None;
    double own_us = 0;
    int loaded_in = -1;  ///< The generation of the worker that has it.
  };

  ReplayReply load(State& state);
  /// Loads it first where needed, so that the deadline is for the launches alone.
  std::variant<ReplayReply, CheckResult> ask(State& state, ReplayRequest request);

  ReplayWorkers& workers_;
  std::vector<State> states_;
  std::vector<ReplayedLaunch> launches_;
};

}  // namespace launchfit::detail::inline survey
