#pragma once

#include "tuning/check/checker.hpp"
#include "tuning/engine/trial.hpp"
#include "tuning/evaluate/throttle_filter.hpp"
#include "tuning/src/task.hpp"

namespace launchfit::detail::inline tuning {

/// Ends the message of the trial that lost the device.
inline constexpr std::string_view loss_of_device = ", which leaves CUDA unusable in this process";

/// A configuration of a problem that launches its own kernels.
struct Candidate {
  Variant variant{};
  TrialRecord trial{};  ///< Without samples.
  int iterations = 1;
  double batch_seconds = 0;
  bool has_been_rechecked = false;
  bool is_timed_since_check = false;
};

/// Takes candidates through their steps on a backend. Whatever goes wrong becomes an outcome.
class CandidateRunner {
 public:
  /// Must call `work` once, which runs the candidate on the GPU and waits for it.
  using Supervise = std::function<void(const Candidate&, const std::function<void()>& work)>;

  CandidateRunner(const Task& task, const Target& target, IMeasurementBackend& backend,
                  Supervise supervise);

  /// Gets the expected outputs. Throws what the backend does.
  void prepare();

  /// Sizes, checks and warms up a configuration.
  Candidate admit(const Parameters& parameters, const std::function<bool()>& must_stop);

  bool check(Candidate& candidate);

  /// Microseconds per call, from one batch.
  std::optional<double> time(Candidate& candidate);

  std::optional<std::string> take_notice() { return throttle_.take_notice(); }

  [[nodiscard]] bool has_lost_device() const { return has_lost_device_; }

  /// Leaves the problem's buffers as they were, unless the device is lost.
  void put_back();

 private:
  [[nodiscard]] LaunchCall call_of(const Variant& variant) const;

  template <typename Step>
  bool attempt(Candidate& candidate, const Step& step);

  const Task& task_;
  const Target& target_;
  IMeasurementBackend& backend_;
  Supervise supervise_;
  Checker checker_;
  ThrottleFilter throttle_{[this] { return backend_.clock_share(); }};
  bool has_lost_device_ = false;
};

/// The configuration and its sizes. Its trial has failed if it must not be launched.
Candidate sized_candidate(const Task& task, const Target& target, const Parameters& parameters);

}  // namespace launchfit::detail::inline tuning
