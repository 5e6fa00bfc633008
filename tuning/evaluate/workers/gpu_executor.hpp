#pragma once

#include <deque>
#include <map>

#include "gpu/clock_probe.hpp"
#include "tuning/check/on_gpu/output_checker.hpp"
#include "tuning/evaluate/throttle_filter.hpp"
#include "tuning/evaluate/workers/sampler.hpp"

namespace launchfit::detail::inline tuning {

/// Starts the driver, and opens no context. Throws DeviceError, or InputError for a bad ordinal.
GpuFound find_gpu(int ordinal);

/// All that the GPU's worker does. After a DeviceError it is of no more use.
class GpuExecutor {
 public:
  /// `announce` is called before each thing that a candidate could make fail or hang.
  GpuExecutor(const Setup& setup, std::function<void(Step)> announce);

  [[nodiscard]] const DeviceDescription& device() const { return device_; }

  /// Whether a check runs a program of the user's.
  [[nodiscard]] bool runs_commands() const;
  MeasureResult measure(const MeasureRequest& request);

 private:
  /// The problem's arrays at one size, and their checks.
  struct SizedProblem {
    SizedProblem(const GpuQueue& queue, const Instance& sized, bool checks_outputs,
                 std::function<void(bool)> on_command)
        : instance(sized),
          arrays(queue, sized, checks_outputs),
          checker(arrays, std::move(on_command)) {}

    const Instance& instance;
    GpuArrays arrays;
    OutputChecker checker;
  };

  /// A candidate that has been through its check. If it passed, it is loaded and warm.
  struct Admitted {
    LoadedConfiguration loaded{};
    CandidateResult result{};
  };

  void prepare(const MeasureRequest& request);
  void run_reference(const CompiledKernel& kernel, SizedProblem& problem);
  Admitted admit(const RequestedCandidate& candidate, std::vector<std::string>& notices);
  void admit_at(SizedProblem& problem, const RequestedCandidate& candidate, Admitted& admitted,
                std::vector<std::string>& notices);
  void race(const MeasureRequest& request, double ends_at, MeasureResult& result);
  [[nodiscard]] Round time_once(const LoadedConfiguration& loaded);
  void check_after_timing(const LoadedConfiguration& loaded, CandidateResult& result);
  /// What starts a message about that size, where there are several.
  [[nodiscard]] std::string label_of(const SizedProblem& problem) const;

  std::function<void(Step)> announce_;
  const std::vector<Instance> instances_;
  const Space space_ = instances_.front().space(std::span{instances_}.subspan(1));
  const Parameters default_ = space_.list(1).front();
  const int ordinal_;
  const DeviceScope scope_;
  const std::unique_ptr<IPlatform> platform_ = make_cuda_platform();
  const DeviceDescription device_ = platform_->describe(ordinal_);
  const Target target_{*platform_, ordinal_, device_, {}};
  const GpuQueue queue_;
  std::deque<SizedProblem> problems_;
  Sampler sampler_;
  const ClockProbe probe_;
  ThrottleFilter throttle_{[this] { return probe_.share_of_peak(queue_.stream()); }};
  GpuMemory flush_;
  bool is_prepared_ = false;
  std::size_t position_ = 0;            ///< Of the candidate that is being worked on.
  std::map<Point, Admitted> admitted_;  ///< Of the last request, whose best is in the next.
  Random random_;
};

}  // namespace launchfit::detail::inline tuning
