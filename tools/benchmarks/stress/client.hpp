#pragma once

#include <launchfit/service.hpp>
#include "kernels/gpu_resources.hpp"
#include "tools/benchmarks/stress/kernels.hpp"

namespace launchfit::stress {

/// Saves nothing, logs only errors, and learns with no budget, so that tracing is on all it can be.
Options quiet_options(bool learns);

/// One thread's stream and counters.
class Client {
 public:
  explicit Client(int count = 1 << 20);

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  void launch(const LaunchConfiguration& sizes);
  void wait() const;

  /// Looks up, launches and waits, a few times. Gives how many of the sizes were trials.
  int learn(const KernelHandle& kernel);

  /// Throws unless every launch has run exactly once, besides `others` made in graphs.
  void verify(int others = 0) const;

  /// For a capture, where nothing runs.
  void enqueue(const LaunchConfiguration& sizes);

 private:
  cudart::Stream stream_ = cudart::make_stream();
  cudart::Memory memory_;
  Counters counters_;
  int launches_ = 0;
};

}  // namespace launchfit::stress
