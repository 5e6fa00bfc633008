#include "survey/program_run.hpp"

#include <spdlog/fmt/fmt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "service/src/declarations.hpp"
#include "support/clock.hpp"
#include "support/interrupt.hpp"
#include "survey/capture/trace.hpp"
#include "survey/worker_replayer.hpp"

namespace launchfit::detail::inline survey {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

/// It is beside the command in a build tree.
std::filesystem::path capture_library() {
  constexpr const char* name = "liblaunchfit_capture.so";
  const std::filesystem::path folder = std::filesystem::path{own_executable()}.parent_path();
  for (const std::filesystem::path& file :
       {folder / name, folder / LAUNCHFIT_LIBRARIES_FROM_COMMAND / name}) {
    if (std::filesystem::exists(file)) return file;
  }
  throw Error(
      fmt::format("{} is not installed; build Launchfit with a CUDA Toolkit that has CUPTI", name));
}

pid_t start_with_capture(const Words& command, const std::filesystem::path& folder,
                         std::uint64_t most_bytes) {
  if (const char* const taken = std::getenv(injection_variable);
      taken != nullptr && *taken != '\0') {
    throw InputError(fmt::format("{} is set, so a profiler has CUPTI; run the survey outside it",
                                 injection_variable));
  }
  const ProgramOptions options{
      .descriptors = {{STDIN_FILENO, STDIN_FILENO}, {STDOUT_FILENO, STDOUT_FILENO}},
      .variables = {fmt::format("{}={}", injection_variable, capture_library().string()),
                    fmt::format("{}={}", survey_folder_variable, folder.string()),
                    fmt::format("{}={}", survey_disk_variable, most_bytes)}};
  try {
    return start_program(command, options);
  } catch (const Error& error) {
    throw InputError(fmt::format("{}; give its path, as ./program", error.what()));
  }
}

}  // namespace

ProgramRun run_with_capture(const Words& command, const std::filesystem::path& folder,
                            std::uint64_t most_bytes) {
  // A terminal's Ctrl-C reaches the program too, which gets this long to end by itself.
  constexpr double seconds_before_terminating = 1;
  constexpr double seconds_before_killing = 5;
  const double started = steady_seconds();
  const pid_t program = start_with_capture(command, folder, most_bytes);
  std::optional<double> interrupted_at;
  bool has_terminated = false;
  int status = 0;
  while (::waitpid(program, &status, WNOHANG) == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    if (!is_interrupted()) continue;
    interrupted_at = interrupted_at.value_or(steady_seconds());
    const double waited = steady_seconds() - *interrupted_at;
    if (waited > seconds_before_terminating && !std::exchange(has_terminated, true))
      ::kill(program, SIGTERM);
    if (waited > seconds_before_killing) ::kill(program, SIGKILL);
  }
  if (is_interrupted()) throw SurveyInterrupted();
  return {status, steady_seconds() - started};
}

}  // namespace launchfit::detail::inline survey
