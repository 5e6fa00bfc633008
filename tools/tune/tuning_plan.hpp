#pragma once

#include <filesystem>

#include <launchfit/search.hpp>

namespace launchfit::tools {

/// How to go about a workload: what its file and the command line say, merged.
struct TuningPlan {
  SearchOptions search{};
  bool search_learns = true;  ///< If not, its proposals can be compiled any distance ahead.
  std::optional<std::size_t> expected_trials{};
  int device = 0;
  int jobs = 1;
  double deadline_s = 0;
  double compile_deadline_s = 0;
  std::filesystem::path journal{};
};

}  // namespace launchfit::tools
