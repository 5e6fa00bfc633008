#pragma once

#include <array>
#include <memory>
#include <vector>

#include "kernels/clustering/kernels.hpp"
#include "kernels/gpu_resources.hpp"

namespace launchfit::clustering {

/// Each launch's time between two CUDA events, by step.
using LaunchTimes = std::array<std::vector<double>, StepCount>;

/// Clusters events on the current GPU, on a stream of its own. For one thread at a time. A failed
/// CUDA call throws DeviceError.
class Pipeline {
 public:
  /// `register_kernels` must have been called on the optimizer.
  Pipeline(const IKernelSizeOptimizer& optimizer, const Calorimeter& calorimeter);

  /// Copies the event in and its result out. The result is valid until the next call.
  const Clusters& process(const std::vector<float>& energies);

  /// Copies an event to the GPU, where it stays for any pipeline to use while this one lives.
  const float* keep(const std::vector<float>& energies);

  /// Clusters a kept event, and waits. With `times_us`, it waits for and times each launch.
  void cluster(const float* kept, LaunchTimes* times_us = nullptr);

  /// Copies out the result of the last event.
  const Clusters& result();

  /// The sizes that each kernel last saw on the GPU; zeros for one that has not run.
  [[nodiscard]] std::vector<SeenSizes> seen_sizes();

 private:
  template <typename T>
  T* upload(T* device, const std::vector<T>& values);
  template <typename T>
  void download(std::vector<T>& values, const T* device, std::size_t count);

  const float* upload_event(float* device, const std::vector<float>& energies);
  void enqueue(const float* energies, LaunchTimes* times_us);
  void launch(Step step, LaunchTimes* times_us);
  void grow_by_repeated_launches(LaunchTimes* times_us);
  Counters read_counters();

  const IKernelSizeOptimizer& optimizer_;
  cudart::Stream stream_ = cudart::make_stream();
  cudart::Timer timer_;
  cudart::Memory memory_;
  float* energies_ = nullptr;
  Workspace workspace_{};
  Clusters result_;
};

}  // namespace launchfit::clustering
