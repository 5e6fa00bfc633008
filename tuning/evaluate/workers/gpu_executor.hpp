#pragma once

#include <map>

#include "tuning/check/on_gpu/gpu_arrays.hpp"
#include "tuning/evaluate/workers/messages.hpp"

namespace launchfit::detail::inline tuning {

/// Starts the driver, and opens no context. Throws DeviceError, or InputError for a bad ordinal.
GpuFound find_gpu(int ordinal);

/// All that the GPU's worker does. After a DeviceError it is of no more use.
class GpuExecutor {
 public:
  /// `announce` is called before each thing that a candidate could make fail or hang.
  GpuExecutor(const Setup& setup, std::function<void(std::size_t candidate)> announce);

  [[nodiscard]] const DeviceDescription& device() const { return device_; }

  MeasureResult measure(const MeasureRequest& request);

 private:
  /// A candidate that is loaded, checked and warm.
  struct LoadedCandidate {
    std::unique_ptr<LoadedModule> module{};
    Launch launch{};
    std::vector<std::vector<std::byte>> arguments{};
    GpuQueue::Graph batch{};
    int launches_per_batch = 1;
    int batches_per_round = 1;
    double first_us = 0;
    CandidateResult result{};
  };

  LoadedCandidate admit(const RequestedCandidate& candidate, std::size_t position,
                        std::vector<std::string>& notices);
  std::optional<std::string> load(LoadedCandidate& loaded, const RequestedCandidate& candidate,
                                  std::vector<std::string>& notices) const;
  void record_batch(LoadedCandidate& loaded) const;
  void race(const MeasureRequest& request, const std::vector<LoadedCandidate*>& racing,
            MeasureResult& result);

  std::function<void(std::size_t)> announce_;
  const Instance instance_;
  const Space space_ = instance_.space();
  const int ordinal_;
  const DeviceScope scope_;
  const std::unique_ptr<IPlatform> platform_ = make_cuda_platform();
  const DeviceDescription device_ = platform_->describe(ordinal_);
  const GpuQueue queue_;
  GpuArrays arrays_;
  std::map<Point, LoadedCandidate> loaded_;  ///< Of the last request, whose best is in the next.
  Random random_;
};

}  // namespace launchfit::detail::inline tuning
