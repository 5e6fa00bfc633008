#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <launchfit/launch_configuration.hpp>

// What each process of a surveyed program leaves in the survey's folder, beside its captures.

namespace launchfit::detail::inline survey {

inline constexpr const char* survey_disk_variable = "LAUNCHFIT_SURVEY_BYTES";
inline constexpr const char* trace_extension = ".trace";

constexpr std::int64_t all_threads_of(const LaunchConfiguration& sizes) {
  return std::int64_t{sizes.grid_x} * sizes.grid_y * sizes.grid_z * sizes.block_x * sizes.block_y *
         sizes.block_z;
}

/// Launches of one class are within a factor of two in their threads.
constexpr int launch_class_of(const LaunchConfiguration& sizes) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(all_threads_of(sizes))));
}

struct TracedKernel {
  std::uint64_t launches = 0;
  std::uint64_t graph_launches = 0;  ///< Those of them that were nodes of graphs.
  double seconds = 0;
  std::map<int, std::uint64_t> launches_by_class{};
  std::vector<std::string> captures{};  ///< Files in the folder.
  std::string obstacle{};  ///< Why one of its launches can never be replayed, if that is so.
  std::string setback{};   ///< Why an attempt to capture it failed, where another may succeed.
};

struct Trace {
  std::map<std::string, TracedKernel> kernels{};  ///< By mangled symbol.
  double capture_seconds = 0;
  std::string fault{};  ///< Why the process could not be traced.
};

std::string format_trace(const Trace& trace);

/// The sum over all processes. Throws InputError.
Trace read_traces(const std::filesystem::path& folder);

}  // namespace launchfit::detail::inline survey
