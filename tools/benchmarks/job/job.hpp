#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <launchfit/atlas.hpp>
#include "kernels/gpu_resources.hpp"
#include "tools/benchmarks/job/kernels.hpp"

namespace launchfit::job {

inline constexpr const char* tool_name = "Reconstruction";

/// The sizes for the step of that index.
using Sizer = std::function<CUDAKernelLaunchConfiguration(int step)>;

/// Registers every step the ATLAS way, and gives the look-up.
Sizer register_steps(IGPUKernelSizeOptimizer& optimizer, bool is_lean);

/// The job's memory and streams. Making it starts CUDA.
class Job {
 public:
  Job(int threads, bool is_lean);

  /// Runs the first `events` of a fixed series, whose sizes vary threefold. Each thread takes the
  /// next event, launches its kernels and waits for its result. Gives the sum of the results, which
  /// depends on neither the sizes nor the threads.
  unsigned run(int events, const Sizer& sizes_of);

 private:
  struct Lane {
    cudart::Stream stream;
    Event event;
    std::shared_ptr<unsigned> result;  ///< In pinned memory.
  };

  [[nodiscard]] unsigned run_event(const Lane& lane, int number, const Sizer& sizes_of) const;

  const std::vector<Step> steps_;
  cudart::Memory memory_;
  std::vector<Lane> lanes_;
};

/// Launches one kernel on problems of 1e3 to 1e8 items, telling the service each size. Gives a
/// checksum.
unsigned run_mixed_sizes(IGPUKernelSizeOptimizer& optimizer, int launches);

}  // namespace launchfit::job
