#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <launchfit/kernel_limits.hpp>

// How a program tells `launchfit survey` which limits its kernels have. The two may be of different
// releases, so these files only ever gain lines.

namespace launchfit::detail::inline service {

inline constexpr const char* survey_folder_variable = "LAUNCHFIT_SURVEY_FOLDER";

/// Empty unless a survey is running this process.
std::filesystem::path survey_folder();

struct Declaration {
  std::string symbol{};
  std::string name{};  ///< As the `KernelLimits` option spells it.
  KernelLimits limits{};
};

/// Only for a process that has a `survey_folder`. Throws std::system_error.
void declare_to_survey(const Declaration& declaration);

/// Sorted, and each once. Throws InputError.
std::vector<Declaration> read_declarations(const std::filesystem::path& folder);

}  // namespace launchfit::detail::inline service
