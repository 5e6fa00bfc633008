#include "tuning/evaluate/workers/worker_process.hpp"

#include <poll.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "support/clock.hpp"
#include "support/process.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int longest_wait_ms = 100;

/// A worker that stalls in the middle of a message counts as gone.
constexpr timeval transfer_patience{.tv_sec = 60, .tv_usec = 0};

std::string worker_program(const std::filesystem::path& given) {
  if (!given.empty()) return given;
  const auto beside = std::filesystem::path{own_executable()}.replace_filename("launchfit-worker");
  return std::filesystem::exists(beside) ? beside : beside.filename();
}

}  // namespace

WorkerProcess::WorkerProcess(const std::filesystem::path& program, const char* role) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(
        fmt::format("a worker process cannot be started ({}); lower --jobs, or raise the ulimit",
                    std::generic_category().message(errno)));
  }
  socket_.reset(ends[0]);
  const Descriptor theirs{ends[1]};
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket_.get(), SOL_SOCKET, direction, &transfer_patience,
                 sizeof(transfer_patience));
  try {
    // Ctrl-C and a batch system signal every process, and that is no candidate's fault.
    process_ =
        start_program({worker_program(program), role, std::to_string(::getpid()), worker_protocol,
                       scratch_.path()},
                      {.descriptors = {{theirs.get(), worker_socket}},
                       .blocked_signals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}});
  } catch (const Error& error) {
    throw Error(fmt::format(
        "{}; install it beside this program or on PATH, or if processes or memory have run out, "
        "lower --jobs",
        error.what()));
  }
}

WorkerProcess::~WorkerProcess() { end(); }

int WorkerProcess::end() {
  if (process_ == 0) return 0;
  // A worker that runs other programs leads a process group.
  for (const pid_t target : {process_, -process_}) ::kill(target, SIGKILL);
  return wait_for_program(std::exchange(process_, 0));
}

void WorkerProcess::send(const Message& message, double deadline_seconds) {
  seconds_left_ = deadline_seconds;
  if (!send_message(socket_.get(), message)) ::shutdown(socket_.get(), SHUT_RDWR);
}

std::variant<std::monostate, Message, WorkerExit> WorkerProcess::event() {
  if (!std::exchange(is_readable_, false)) {
    if (seconds_left_.value_or(1) > 0) return {};
    return WorkerExit{true};
  }
  if (std::optional<Message> message = receive_message(socket_.get())) return *std::move(message);
  const int status = end();
  return WorkerExit{.cause = status == 0 ? "ended" : failure_in(status),
                    .was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL};
}

void wait_for_events(std::span<WorkerProcess* const> workers) {
  std::vector<pollfd> sockets;
  for (const WorkerProcess* worker : workers) sockets.push_back({worker->socket_.get(), POLLIN, 0});
  const double since = steady_seconds();
  ::poll(sockets.data(), sockets.size(), longest_wait_ms);
  // Time in which the whole job was suspended does not count towards any deadline.
  const double waited = std::min(steady_seconds() - since, 2e-3 * longest_wait_ms);
  for (std::size_t i = 0; i < workers.size(); ++i) {
    workers[i]->is_readable_ = sockets[i].revents != 0;
    if (std::optional<double>& left = workers[i]->seconds_left_) *left -= waited;
  }
}

void throw_if_fatal(const WorkerFailure& failure) {
  if (failure.kind == WorkerFailure::Kind::BadInput) throw InputError(failure.message);
  if (failure.kind == WorkerFailure::Kind::Machine) throw DeviceError(failure.message);
}

}  // namespace launchfit::detail::inline tuning
