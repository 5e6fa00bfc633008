#pragma once

#include <map>

#include "gpu/clock_probe.hpp"
#include "tuning/check/on_gpu/output_checker.hpp"
#include "tuning/evaluate/throttle_filter.hpp"
#include "tuning/evaluate/workers/loaded_candidate.hpp"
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
  /// A candidate that has been through its check. If it passed, it is loaded and warm.
  struct Admitted {
    std::shared_ptr<LoadedCandidate> loaded{};
    CandidateResult result{};
  };

  Admitted admit(const RequestedCandidate& candidate, std::vector<std::string>& notices);
  void race(const MeasureRequest& request, double ends_at, MeasureResult& result);
  void check_after_timing(const LoadedCandidate& loaded, CandidateResult& result);

  std::function<void(std::size_t)> announce_;
  const Instance instance_;
  const Space space_ = instance_.space();
  const int ordinal_;
  const DeviceScope scope_;
  const std::unique_ptr<IPlatform> platform_ = make_cuda_platform();
  const DeviceDescription device_ = platform_->describe(ordinal_);
  const GpuQueue queue_;
  GpuArrays arrays_;
  OutputChecker checker_{arrays_};
  const ClockProbe probe_;
  ThrottleFilter throttle_{[this] { return probe_.share_of_peak(queue_.stream()); }};
  GpuMemory flush_;
  std::size_t position_ = 0;            ///< Of the candidate that is being worked on.
  std::map<Point, Admitted> admitted_;  ///< Of the last request, whose best is in the next.
  Random random_;
};

}  // namespace launchfit::detail::inline tuning
