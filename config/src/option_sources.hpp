#pragma once

#include <filesystem>

#include <launchfit/options.hpp>

namespace launchfit::detail::inline config {

/// Applies a YAML file's keys. Throws InputError naming the file, line and key.
void apply_options_file(Options& options, const std::filesystem::path& file);

/// The same for text that was read from `file`, or is called so in messages.
void apply_options_text(Options& options, std::string text, const std::filesystem::path& file);

/// Applies the file that `LAUNCHFIT_CONFIG` names and then the other variables, and turns
/// `use_environment` off. Throws InputError naming the variable.
void apply_environment(Options& options);

/// Throws InputError for a name or value in `kernel_limits` that cannot be right.
void check_kernel_limits(const Options& options);

}  // namespace launchfit::detail::inline config
