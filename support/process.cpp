#include "support/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include <launchfit/errors.hpp>
#include "support/files.hpp"
#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline support {

pid_t start_program(Words words, const ProgramOptions& options) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  Words added = options.variables;
  std::vector<char*> variables(added.size());
  std::ranges::transform(added, variables.begin(), [](std::string& word) { return word.data(); });
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view own{*entry};
    const auto replaces = [&](std::string_view other) {
      return own.starts_with(other.substr(0, other.find('=') + 1));
    };
    if ((options.hidden.empty() || !own.starts_with(options.hidden)) &&
        std::ranges::none_of(added, replaces))
      variables.push_back(*entry);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  for (const auto& [own, theirs] : options.descriptors)
    ::posix_spawn_file_actions_adddup2(&files, own, theirs);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO}) {
    if (std::ranges::count(options.descriptors, standard, &std::pair<int, int>::second) == 0)
      ::posix_spawn_file_actions_addopen(&files, standard, "/dev/null", O_RDWR, 0);
  }
  if (!options.folder.empty())
    ::posix_spawn_file_actions_addchdir_np(&files, options.folder.c_str());
  sigset_t blocked{};
  ::sigemptyset(&blocked);
  for (const int signal : options.blocked_signals) ::sigaddset(&blocked, signal);
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &blocked);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t process = 0;
  const int error = ::posix_spawnp(&process, arguments[0], &files, &attributes, arguments.data(),
                                   variables.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw Error(fmt::format("{} cannot be run ({})", words.front(),
                            std::generic_category().message(error)));
  return process;
}

int wait_for_program(pid_t process) {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(process, &status, 0));
  return status;
}

std::string failure_in(int wait_status) {
  if (WIFSIGNALED(wait_status))
    return fmt::format("was ended by signal {} ({})", WTERMSIG(wait_status),
                       ::strsignal(WTERMSIG(wait_status)));
  return wait_status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(wait_status));
}

ProgramResult run_to_end(const Words& words, ProgramOptions options) {
  constexpr std::size_t most_mebibytes = 256;
  const Descriptor output{::memfd_create("output", MFD_CLOEXEC)};
  const Descriptor errors{::memfd_create("errors", MFD_CLOEXEC)};
  options.descriptors = {{output.get(), STDOUT_FILENO}, {errors.get(), STDERR_FILENO}};
  const int status = wait_for_program(start_program(words, options));
  const auto text_in = [](const Descriptor& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()), most_mebibytes);
  };
  return {status, text_in(output), text_in(errors)};
}

std::string output_of(const Words& words, std::string_view hidden) {
  const auto [status, output, errors] = run_to_end(words, {.hidden = hidden});
  if (const std::string failure = failure_in(status); !failure.empty()) {
    throw Error(
        fmt::format("{} {}: {}", words.front(), failure, fmt::join(split(errors, '\n'), "; ")));
  }
  return output;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos)
    return std::string{text};
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

std::string own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

int usable_cores() {
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace launchfit::detail::inline support
