#include "tools/tune/workers/gpu_worker.hpp"

#include <spdlog/fmt/fmt.h>

#include "tools/tune/workers/worker_main.hpp"

namespace launchfit::tools {
namespace {

/// For starting CUDA and filling the arguments.
constexpr double setup_seconds = 600;

}  // namespace

WorkerProcess& GpuWorker::process() {
  if (!process_) {
    process_.emplace(gpu_role).send(setup_, setup_seconds);
    state_ = State::Starting;
    is_fresh_ = true;
    running_.reset();
  }
  return *process_;
}

void GpuWorker::begin(Heat heat, const detail::CompiledKernel& inspector) {
  if (is_fresh_) heat.inspector = inspector;
  process().send(std::move(heat), setup_seconds);
  state_ = State::InHeat;
}

std::variant<std::monostate, HeatResult, Accident> GpuWorker::collect() {
  auto news = process().news();
  if (auto* const message = std::get_if<Message>(&news)) return take(std::move(*message));
  const auto* const loss = std::get_if<Loss>(&news);
  if (loss == nullptr) return {};
  if (state_ == State::Idle) {
    stop();
    return {};
  }
  if (!loss->is_overdue) return blame(Fate::Failed, "its process " + loss->cause, loss->was_killed);
  if (!running_) return blame(Fate::Failed, fmt::format("it took over {} s", setup_seconds));
  return blame(Fate::TimedOut,
               fmt::format("it was still running after {:g} s; raise --deadline to try it again",
                           deadline_seconds_));
}

std::variant<std::monostate, HeatResult, Accident> GpuWorker::take(Message message) {
  if (const auto* const trouble = std::get_if<Trouble>(&message)) {
    throw_if_fatal(*trouble);
    return blame(Fate::Failed, trouble->message);
  }
  if (const auto* const found = std::get_if<GpuFound>(&message)) {
    found_ = *found;
    return {};
  }
  if (const auto* const step = std::get_if<Step>(&message)) {
    running_ = step->entrant;
    process().set_deadline(deadline_seconds_);
    return {};
  }
  state_ = State::Idle;
  running_.reset();
  process().set_deadline(std::nullopt);
  if (const auto* const ready = std::get_if<GpuReady>(&message)) {
    device_ = ready->device;
    return {};
  }
  auto& result = std::get<HeatResult>(message);
  is_fresh_ =
      is_fresh_ && std::ranges::count(result.entrants, Fate::Measured, &EntrantResult::fate) == 0;
  return std::move(result);
}

Accident GpuWorker::blame(Fate fate, std::string message, bool was_killed) {
  stop();
  if (running_) return {*running_, fate, std::move(message), was_killed};
  throw DeviceError(
      fmt::format("the GPU could not be prepared: {}. Check nvidia-smi, and run again", message));
}

}  // namespace launchfit::tools
