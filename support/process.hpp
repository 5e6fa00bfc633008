#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

// Other programs get their words as they are, with no shell in between. If one cannot be started,
// these throw Error.

namespace launchfit::detail::inline support {

using Words = std::vector<std::string>;

struct ProgramOptions {
  /// Each of this process's descriptors, with the number that it has in the program. Standard input
  /// and output are otherwise /dev/null.
  std::vector<std::pair<int, int>> descriptors{};
  std::string_view hidden{};  ///< Variables whose names start with this are not passed on.
  std::vector<int> blocked_signals{};
  std::string folder{};  ///< Its working folder; by default this process's.
  Words variables{};     ///< Each as `NAME=value`, in place of any of that name.
};

pid_t start_program(Words words, const ProgramOptions& options);

/// Waits for it to end, and gives its wait status.
int wait_for_program(pid_t process);

/// Empty for success, and else as `exited with status 1`.
std::string failure_in(int wait_status);

struct ProgramResult {
  int wait_status = 0;
  std::string output{};
  std::string errors{};
};

/// Waits for it to end, and gives what it printed.
ProgramResult run_to_end(const Words& words, ProgramOptions options = {});

/// What it prints. If it fails, the Error holds its complaint.
std::string output_of(const Words& words, std::string_view hidden = {});

/// So that a POSIX shell reads it as one word of plain text.
std::string shell_word(std::string_view text);

std::string own_executable();

/// How many cores this process may run on.
int usable_cores();

}  // namespace launchfit::detail::inline support
