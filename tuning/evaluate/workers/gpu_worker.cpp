#include "tuning/evaluate/workers/gpu_worker.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::detail::inline tuning {
namespace {

/// For starting CUDA and filling the arguments.
constexpr double setup_seconds = 600;

}  // namespace

WorkerProcess& GpuWorker::process() {
  if (!process_) {
    process_.emplace(program_, gpu_role).send(setup_, setup_seconds);
    state_ = State::Starting;
    is_fresh_ = true;
    running_.reset();
  }
  return *process_;
}

void GpuWorker::begin(MeasureRequest request, const CompiledKernel& inspector,
                      const CompiledKernel& reference) {
  if (is_fresh_) std::tie(request.inspector, request.reference) = std::tie(inspector, reference);
  process().send(std::move(request), setup_seconds);
  state_ = State::Measuring;
}

std::variant<std::monostate, MeasureResult, CandidateCrash> GpuWorker::collect() {
  auto event = process().event();
  if (auto* const message = std::get_if<Message>(&event)) return take(std::move(*message));
  const auto* const exit = std::get_if<WorkerExit>(&event);
  if (exit == nullptr) return {};
  if (state_ == State::Idle) {
    stop();
    return {};
  }
  if (!exit->is_overdue)
    return fail_running(TrialOutcome::Failed, "its process " + exit->cause, exit->was_killed);
  if (!running_)
    return fail_running(TrialOutcome::Failed, fmt::format("it took over {} s", setup_seconds));
  return fail_running(
      TrialOutcome::TimedOut,
      fmt::format("it was still running after {:g} s; raise --deadline to try it again",
                  deadline_seconds_));
}

std::variant<std::monostate, MeasureResult, CandidateCrash> GpuWorker::take(Message message) {
  if (const auto* const failure = std::get_if<WorkerFailure>(&message)) {
    throw_if_fatal(*failure);
    return fail_running(TrialOutcome::Failed, failure->message);
  }
  if (const auto* const found = std::get_if<GpuFound>(&message)) {
    found_ = *found;
    return {};
  }
  if (const auto* const step = std::get_if<Step>(&message)) {
    running_ = *step;
    process().set_deadline(step->work == Step::Work::Verify ? std::nullopt
                                                            : std::optional{deadline_seconds_});
    return {};
  }
  state_ = State::Idle;
  running_.reset();
  process().set_deadline(std::nullopt);
  if (const auto* const ready = std::get_if<GpuReady>(&message)) {
    device_ = ready->device;
    return {};
  }
  auto& result = std::get<MeasureResult>(message);
  is_fresh_ = is_fresh_ && std::ranges::count(result.candidates, TrialOutcome::Measured,
                                              &CandidateResult::outcome) == 0;
  return std::move(result);
}

CandidateCrash GpuWorker::fail_running(TrialOutcome outcome, std::string message, bool was_killed) {
  stop();
  if (running_ && running_->work != Step::Work::Candidate) {
    throw InputError(fmt::format("{}: {} did not finish: {}", setup_.file,
                                 running_->work == Step::Work::Reference
                                     ? "the reference kernel"
                                     : "the command that checks an output",
                                 message));
  }
  if (running_) return {running_->candidate, outcome, std::move(message), was_killed};
  throw DeviceError(
      fmt::format("the GPU could not be prepared: {}. Check nvidia-smi, and run again", message));
}

}  // namespace launchfit::detail::inline tuning
