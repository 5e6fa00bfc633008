#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include <launchfit/search.hpp>

namespace launchfit::detail {

inline constexpr std::size_t max_results_mebibytes = 1024;
inline constexpr std::size_t max_results = 2'000'000;

struct ResultsFile {
  History results{};           ///< Without the configurations that broke a constraint.
  bool is_unfinished = false;  ///< A Kernel Tuner cache that breaks off, read as far as it goes.
};

/// A T4 file or a Kernel Tuner cache. Throws InputError naming `file` and the line or result.
ResultsFile parse_results(std::string text, const std::string& file);

/// The same from a file, which may be gzipped.
ResultsFile read_results(const std::filesystem::path& file);

}  // namespace launchfit::detail
