#pragma once

#include <filesystem>

#include "support/process.hpp"

namespace launchfit::detail::inline survey {

struct ProgramRun {
  int wait_status = 0;
  double seconds = 0;
};

/// Runs the program with this process's input and output, so that it leaves traces and captures in
/// `folder`. Throws InputError if it cannot be started, and SurveyInterrupted once it has been
/// ended.
ProgramRun run_with_capture(const Words& command, const std::filesystem::path& folder,
                            std::uint64_t most_bytes);

}  // namespace launchfit::detail::inline survey
