#pragma once

#include "tools/tune/workers/worker_process.hpp"

namespace launchfit::tools {

/// A heat that one of its entrants brought to an end.
struct Accident {
  std::size_t entrant = 0;
  Fate fate = Fate::Failed;
  std::string message{};
  bool was_killed = false;
};

/// The command's side of the one process that uses the GPU, which it replaces after an accident.
class GpuWorker {
 public:
  /// The deadline is for each launch, or batch of short ones.
  GpuWorker(Setup setup, double deadline_seconds)
      : setup_(std::move(setup)), deadline_seconds_(deadline_seconds) {}

  /// Starts a process if there is none.
  WorkerProcess& process();

  [[nodiscard]] const std::optional<GpuFound>& found() const { return found_; }

  /// As profiles name it. Known once a process has been ready.
  [[nodiscard]] const std::optional<detail::DeviceKey>& device() const { return device_; }

  [[nodiscard]] bool is_idle() const { return process_ && state_ == State::Idle; }
  [[nodiscard]] bool is_in_heat() const { return process_ && state_ == State::InHeat; }

  /// Whether this process has yet to run anything to its end.
  [[nodiscard]] bool is_fresh() const { return is_fresh_; }

  void begin(Heat heat, const detail::CompiledKernel& inspector);

  /// After `wait_for_news`. Throws what no candidate is to blame for.
  std::variant<std::monostate, HeatResult, Accident> collect();

  /// Ends the process, and any heat with it.
  void stop() { process_.reset(); }

 private:
  enum class State { Starting, Idle, InHeat };

  std::variant<std::monostate, HeatResult, Accident> take(Message message);
  Accident blame(Fate fate, std::string message, bool was_killed = false);

  Setup setup_;
  double deadline_seconds_;
  std::optional<WorkerProcess> process_;
  State state_ = State::Starting;
  bool is_fresh_ = true;
  std::optional<std::size_t> running_;
  std::optional<GpuFound> found_;
  std::optional<detail::DeviceKey> device_;
};

}  // namespace launchfit::tools
