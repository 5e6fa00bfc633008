#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "profiles/src/profile.hpp"

// The samples of searches that were unfinished when their process ended. They are kept apart from
// the profile, which people read and commit.

namespace launchfit::detail::inline profiles {

inline constexpr int progress_format_version = 1;
inline constexpr std::size_t max_progress_mebibytes = 32;

/// What one process measured in one search, in the order of measurement.
struct SampleRun {
  struct Time {
    std::uint32_t size = 0;  ///< An index into `sizes`.
    float time_us = 0;
    bool operator==(const Time&) const = default;
  };

  std::vector<LaunchConfiguration> sizes{};
  std::vector<Time> times{};

  bool operator==(const SampleRun&) const = default;
};

/// What a search is for.
struct SearchKey {
  std::string device{};
  int sm_count = 0;
  std::string tool{};
  int index = 0;
  int usage_start = 0;
  int usage_end = 0;
  int size_class = any_size;

  auto operator<=>(const SearchKey&) const = default;
};

struct SearchProgress {
  std::string
      build{};  ///< The kernel's symbol and fingerprint. Another build's samples are useless.
  bool is_under_load = false;     ///< The times are of throughput, and not of single launches.
  std::vector<SampleRun> runs{};  ///< Oldest first.

  /// Adds the runs of `later`, in place of any that cannot be compared with them. Only the newest
  /// runs are kept.
  void append(SearchProgress later);

  bool operator==(const SearchProgress&) const = default;
};

using ProgressTable = std::map<SearchKey, SearchProgress>;

struct ProgressUpdate {
  SearchKey key{};
  bool discards_earlier = false;
  SearchProgress added{};
};

/// The file that goes with a profile. Its name does not end in `.json`, so a folder of profiles can
/// hold it.
std::filesystem::path progress_file_of(const std::filesystem::path& profile);

/// Empty if there is no such file. Throws InputError.
ProgressTable read_progress(const std::filesystem::path& file);

/// Applies the updates under the profile's lock, and removes a file that is left with nothing.
/// Throws InputError if the file cannot be parsed, and SaveError for any other failure. It is then
/// unchanged.
void update_progress(const std::filesystem::path& profile, std::vector<ProgressUpdate> updates);

}  // namespace launchfit::detail::inline profiles
