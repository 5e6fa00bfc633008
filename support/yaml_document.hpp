#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <string>

namespace launchfit::detail::inline support {

/// As `file:line`.
std::string line_of(const std::filesystem::path& file, const YAML::Mark& mark);

/// Null for an empty file. Throws InputError for bad syntax or a second document.
YAML::Node only_document(std::string text, const std::filesystem::path& file);

}  // namespace launchfit::detail::inline support
