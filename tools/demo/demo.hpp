#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/clustering/pipeline.hpp"
#include "service/device/platform.hpp"

namespace launchfit::tools {

/// A described device that knows the clustering kernels, from the compiler's report for sm_90.
std::unique_ptr<detail::IPlatform> plan_clustering_on(const detail::DeviceDescription& device);

struct DemoRun {
  double events_per_second = 0;
  std::optional<std::string> mismatch{};      ///< The first difference from the CPU reference.
  std::vector<clustering::SeenSizes> seen{};  ///< By step, as the kernels saw them.
  clustering::LaunchTimes times_us{};         ///< From a further pass, on one stream alone.
};

/// Clusters `events` events on the GPU, with a stream to each thread, and checks every one.
DemoRun run_clustering(const IKernelSizeOptimizer& optimizer,
                       const clustering::Calorimeter& calorimeter, int events, int threads);

}  // namespace launchfit::tools
