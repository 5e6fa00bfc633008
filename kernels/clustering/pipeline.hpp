#pragma once

#include <array>
#include <memory>
#include <vector>

#include "kernels/clustering/kernels.hpp"

struct CUstream_st;
struct CUevent_st;

namespace launchfit::clustering {

/// Each launch's time between two CUDA events, by step.
using LaunchTimes = std::array<std::vector<double>, StepCount>;

/// Clusters events on the current GPU, on a stream of its own. For one thread at a time. A failed
/// CUDA call throws DeviceError.
class Pipeline {
 public:
  /// `register_kernels` must have been called on the optimizer.
  Pipeline(const IKernelSizeOptimizer& optimizer, const Calorimeter& calorimeter);

  /// The result is valid until the next call. With `times_us`, it waits for and times each launch.
  const Clusters& process(const std::vector<float>& energies, LaunchTimes* times_us = nullptr);

  /// The sizes that each kernel last saw on the GPU; zeros for one that has not run.
  [[nodiscard]] std::vector<SeenSizes> seen_sizes();

 private:
  struct Release {
    void operator()(void* memory) const;
    void operator()(CUstream_st* stream) const;
    void operator()(CUevent_st* event) const;
  };

  template <typename T>
  T* allocate(std::size_t count);
  template <typename T>
  T* upload(T* device, const std::vector<T>& values);
  template <typename T>
  void download(std::vector<T>& values, const T* device, std::size_t count);

  void launch(Step step, LaunchTimes* times_us);
  void grow_by_repeated_launches(LaunchTimes* times_us);
  Counters read_counters();

  const IKernelSizeOptimizer& optimizer_;
  std::unique_ptr<CUstream_st, Release> stream_;
  std::unique_ptr<CUevent_st, Release> start_;
  std::unique_ptr<CUevent_st, Release> stop_;
  std::vector<std::unique_ptr<void, Release>> memory_;
  float* energies_ = nullptr;
  Workspace workspace_{};
  Clusters result_;
};

}  // namespace launchfit::clustering
