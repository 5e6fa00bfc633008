#pragma once

#include <compare>
#include <functional>
#include <vector>

#include "kernels/assorted/kernels.hpp"
#include "kernels/gpu_resources.hpp"

namespace launchfit::benchmarks {

using assorted::KernelInfo;

inline constexpr int crowd = 8;

struct Sizes {
  int grid = 0;
  int block = 0;
  auto operator<=>(const Sizes&) const = default;
};

/// Launches and times the assorted kernels, with no help from Launchfit.
class Bench {
 public:
  explicit Bench(int most_items = assorted::buffer_items, int streams = crowd);

  void launch(const KernelInfo& kernel, Sizes sizes, int items, int stream = 0);
  void wait(int stream = 0);

  /// Microseconds per launch in a graph, whose launches differ in work by up to `spread` either
  /// way.
  double time_alone(const KernelInfo& kernel, Sizes sizes, double spread);

  /// Runs `crowd` threads, each of which launches four times and then waits for its stream, for as
  /// long as `go_on(its launches so far)`. Gives wall microseconds per launch.
  double run_crowd(const KernelInfo& kernel, const std::function<Sizes()>& choose,
                   const std::function<bool(int)>& go_on);

  /// Every multiple of 64 threads and two odd warp counts, from 1/128 of a wave to a thread per
  /// item.
  [[nodiscard]] static std::vector<Sizes> all_sizes(const KernelInfo& kernel, int items);
  [[nodiscard]] static Sizes occupancy_sizes(const KernelInfo& kernel, int items);

 private:
  cudart::Memory memory_;
  std::vector<cudart::Stream> streams_;
  std::vector<assorted::Work> work_;
  cudart::Timer timer_;
};

}  // namespace launchfit::benchmarks
