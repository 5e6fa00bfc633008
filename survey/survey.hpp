#pragma once

#include "support/process.hpp"
#include "survey/result.hpp"
#include "tuning/engine/observer.hpp"

namespace launchfit::detail::inline survey {

struct SurveyOptions {
  Words command{};
  std::filesystem::path
      keep{};  ///< A new or empty folder for the captures; by default they are removed.
  std::uint64_t most_bytes = 0;
};

/// Runs the program once, and replays its captured launches. Throws InputError, and Error if it is
/// interrupted or no worker can use the GPU.
SurveyResult survey_program(const SurveyOptions& options, Observer& observer);

}  // namespace launchfit::detail::inline survey
