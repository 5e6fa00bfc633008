#pragma once

#include <filesystem>

// Each run is a process of its own, as a real job is. The caller must not have started CUDA.

namespace launchfit::job {

struct RunResult {
  double whole_s = 0;   ///< From before the service is made until `finalize()` has returned.
  double events_s = 0;  ///< The same, without starting CUDA and setting up memory.
  unsigned checksum = 0;
};

struct RunSettings {
  int threads = 1;  ///< 0 for the job of mixed sizes.
  int events = 0;
  std::filesystem::path profile{};  ///< To learn into, or else to serve. It may be empty.
  bool learns = false;
  bool is_served_as_idle = false;  ///< With `Usage: 0`.
  bool shows_summary = false;
  bool is_lean = false;
};

bool has_gpu();

/// Both throw Error if the process fails.
RunResult run_job(const RunSettings& settings);

/// Searches every step's sizes in turn by the job's own throughput, and saves them as pins.
void search_offline(int threads, bool is_lean, const std::filesystem::path& profile);

}  // namespace launchfit::job
