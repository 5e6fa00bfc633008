#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "service/learning/online_search.hpp"

// Searches on launch times that were recorded on an H100.

namespace launchfit::test {

struct RecordedKernel {
  std::string name;
  int items = 0;
  bool cooperative = false;
  detail::KernelResources resources;
  std::map<std::pair<int, int>, std::vector<double>> times_us;  ///< By block and grid.

  /// Those of the learner's candidates that were recorded.
  [[nodiscard]] std::vector<detail::CandidateSize> candidates() const;

  [[nodiscard]] const std::vector<double>& times_of(const LaunchConfiguration& sizes) const;
  [[nodiscard]] double median_of(const LaunchConfiguration& sizes) const;
  [[nodiscard]] double best_median() const;
};

std::vector<RecordedKernel> recorded_kernels();

/// Runs up to `launches`, with each time arriving `lag` launches late. Gives how many it ran.
int play(detail::OnlineSearch& search, int launches, std::size_t lag,
         const std::function<double(std::size_t candidate)>& launch);

}  // namespace launchfit::test
