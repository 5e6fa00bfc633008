#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <launchfit/service.hpp>
#include "kernels/clustering/pipeline.hpp"
#include "service/device/platform.hpp"

namespace launchfit::tools {

/// A described device that knows the clustering kernels, from the compiler's report for sm_90.
std::unique_ptr<detail::IPlatform> plan_clustering_on(const detail::DeviceDescription& device);

/// The steps that an event takes on the current GPU.
std::vector<clustering::Step> steps_in_use(const IKernelSizeOptimizer& optimizer);

/// An event, and what the CPU reference makes of it.
struct Sample {
  std::vector<float> energies;
  clustering::Clusters expected;
};

/// Making an event takes the CPU far longer than clustering it takes the GPU, so a few are reused.
std::vector<Sample> make_samples(const clustering::Calorimeter& calorimeter, int events);

/// Clusters events on the GPU, with a stream to each thread. A result that differs from the
/// reference throws Error.
class Crew {
 public:
  Crew(Service& service, const clustering::Calorimeter& calorimeter,
       const std::vector<Sample>& samples, int threads);

  /// Copies each event to the GPU and its result back, and checks every one.
  void check(int events);

  /// Runs until every kernel has been learned, or for `most_events`. Gives how many it ran.
  std::int64_t learn(std::int64_t most_events);

  /// For events that are on the GPU already, and whose results stay there.
  double events_per_second(int least_events);

  struct Timing {
    std::vector<clustering::SeenSizes> seen;  ///< By step, as the kernels saw them.
    clustering::LaunchTimes times_us;
  };

  /// Times each kernel on one stream, at the sizes that the threads were just being served.
  Timing time_kernels();

 private:
  using Task = std::function<void(clustering::Pipeline&, std::size_t event)>;

  /// Gives how many events it ran. `go_on` is asked about each event's number, on any thread.
  std::int64_t run(const Task& task, const std::function<bool(std::size_t event)>& go_on);
  void compare(const clustering::Clusters& found, std::size_t event) const;
  [[nodiscard]] bool has_learned_all() const;

  Service& service_;
  const std::vector<Sample>& samples_;
  std::deque<clustering::Pipeline> pipelines_;
  std::vector<const float*> on_gpu_;
};

}  // namespace launchfit::tools
