#include "tools/tune/workers/worker_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "tools/tune/workers/worker_main.hpp"
#include "tuning/search/search_run.hpp"

namespace launchfit::tools {
namespace {

constexpr int longest_wait_ms = 100;

/// A worker that stalls in the middle of a message counts as gone.
constexpr timeval transfer_patience{.tv_sec = 60, .tv_usec = 0};

[[noreturn]] void refuse_to_start(int error) {
  throw Error(
      fmt::format("a worker process cannot be started ({}); lower --jobs, or raise the ulimit",
                  std::generic_category().message(error)));
}

pid_t spawn_worker(const char* role, int socket) {
  std::array<std::string, 4> words{"launchfit", std::string{worker_flag}, role,
                                   std::to_string(::getpid())};
  std::array<char*, words.size() + 1> arguments{};
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, socket, worker_socket);
  // A kernel's printf must not end up in the results.
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

  // Ctrl-C and a batch system signal every process, and that is no candidate's fault.
  sigset_t ignored{};
  ::sigemptyset(&ignored);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    ::sigaddset(&ignored, signal);
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &ignored);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t process = 0;
  const int error =
      ::posix_spawn(&process, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) refuse_to_start(error);
  return process;
}

}  // namespace

WorkerProcess::WorkerProcess(const char* role) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    refuse_to_start(errno);
  socket_.reset(ends[0]);
  const detail::Descriptor theirs{ends[1]};
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket_.get(), SOL_SOCKET, direction, &transfer_patience,
                 sizeof(transfer_patience));
  process_ = spawn_worker(role, theirs.get());
}

WorkerProcess::~WorkerProcess() { end(); }

int WorkerProcess::end() {
  int status = 0;
  if (process_ == 0) return status;
  ::kill(process_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(process_, &status, 0));
  process_ = 0;
  return status;
}

void WorkerProcess::send(const Message& message, double deadline_seconds) {
  seconds_left_ = deadline_seconds;
  if (!send_message(socket_.get(), message)) ::shutdown(socket_.get(), SHUT_RDWR);
}

std::variant<std::monostate, Message, Loss> WorkerProcess::news() {
  if (!std::exchange(is_readable_, false)) {
    if (seconds_left_.value_or(1) > 0) return {};
    return Loss{true};
  }
  if (std::optional<Message> message = receive_message(socket_.get())) return *std::move(message);
  const int status = end();
  if (!WIFSIGNALED(status))
    return Loss{.cause = fmt::format("exited with status {}", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  return Loss{.cause = fmt::format("was ended by signal {} ({})", signal, ::strsignal(signal)),
              .was_killed = signal == SIGKILL};
}

void wait_for_news(std::span<WorkerProcess* const> workers) {
  std::vector<pollfd> sockets;
  for (const WorkerProcess* worker : workers) sockets.push_back({worker->socket_.get(), POLLIN, 0});
  const double since = detail::steady_seconds();
  ::poll(sockets.data(), sockets.size(), longest_wait_ms);
  // Time in which the whole job was suspended counts against nobody.
  const double waited = std::min(detail::steady_seconds() - since, 2e-3 * longest_wait_ms);
  for (std::size_t i = 0; i < workers.size(); ++i) {
    workers[i]->is_readable_ = sockets[i].revents != 0;
    if (std::optional<double>& left = workers[i]->seconds_left_) *left -= waited;
  }
}

void throw_if_fatal(const Trouble& trouble) {
  if (trouble.kind == Trouble::Kind::BadInput) throw InputError(trouble.message);
  if (trouble.kind == Trouble::Kind::Machine) throw DeviceError(trouble.message);
}

}  // namespace launchfit::tools
