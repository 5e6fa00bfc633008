#pragma once

#include <sys/types.h>

#include <span>

#include "support/files.hpp"
#include "tuning/evaluate/workers/messages.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr int worker_socket = 3;
inline constexpr const char* compile_role = "compile";
inline constexpr const char* gpu_role = "gpu";

/// A worker that has crashed or run past its deadline.
struct WorkerExit {
  bool is_overdue = false;
  std::string cause{};  ///< As `exited with status 1`; empty if it is overdue.
  /// By SIGKILL, which comes from outside. It may be for memory that others took, so its work gets
  /// a second try.
  bool was_killed = false;
};

/// A running `launchfit-worker`. It is killed when this object, or the thread that made it, ends.
class WorkerProcess {
 public:
  /// An empty `program` means the one beside this executable, or else the one on `PATH`.
  WorkerProcess(const std::filesystem::path& program, const char* role);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// If the worker has gone, the next `wait_for_events` finds that out.
  void send(const Message& message, double deadline_seconds);

  void set_deadline(std::optional<double> seconds) { seconds_left_ = seconds; }

  /// What `wait_for_events` found, once. After an exit the worker is of no more use.
  std::variant<std::monostate, Message, WorkerExit> event();

  /// Returns when one has a message or has ended, at a signal, or after a tenth of a second.
  friend void wait_for_events(std::span<WorkerProcess* const> workers);

 private:
  /// Returns the wait status.
  int end();

  ScratchFolder scratch_;  ///< The worker's temporary folder, which it could not clear if killed.
  Descriptor socket_;
  pid_t process_ = 0;
  std::optional<double> seconds_left_;
  bool is_readable_ = false;
};

void wait_for_events(std::span<WorkerProcess* const> workers);

/// Throws it as InputError or DeviceError, unless it is one candidate's.
void throw_if_fatal(const WorkerFailure& failure);

}  // namespace launchfit::detail::inline tuning
