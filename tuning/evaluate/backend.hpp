#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

#include <launchfit/tuner.hpp>
#include "service/variants/fitting.hpp"
#include "support/clock.hpp"

namespace launchfit::detail::inline tuning {

/// Starting and stopping the clock costs about 5 microseconds.
inline constexpr double batch_us = 1000;

/// Starts the message of a candidate that fails the check after its timing.
inline constexpr const char* wrong_after_timing =
    "it was right at first and wrong after timing, so it has a race or its timed launches did "
    "other work than the checked one: ";

/// One call of a candidate, on the stream that it is given.
using LaunchCall = std::function<void(CUstream_st*)>;

/// CUDA refused a candidate's work, and is fit for more.
class CandidateFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// No CUDA call in this process will succeed again.
class DeviceLost : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The tuner's own buffers do not fit.
class NoRoomToTune : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A GPU as the tuner uses it, set up for one problem. Every call waits for its work to end.
class IMeasurementBackend {
 public:
  virtual ~IMeasurementBackend() = default;

  virtual void read(const Buffer& from, void* to) = 0;

  /// With no source, it sets every bit, which makes NaNs of real numbers.
  virtual void write(const Buffer& to, const void* from) = 0;

  /// Puts back what the problem's `in_place` held when the backend was made.
  virtual void restore_in_place() = 0;

  /// These two throw CandidateFailure, DeviceLost, and what `call` throws.
  virtual void run(const LaunchCall& call) = 0;
  /// Per call, with `iterations` of them on each stream.
  virtual double time_us(const LaunchCall& call, int iterations) = 0;

  /// The GPU's clock now, over its highest.
  virtual double clock_share() = 0;
};

/// Where backends come from.
class IBackendFactory {
 public:
  virtual ~IBackendFactory() = default;

  [[nodiscard]] virtual bool is_capturing(CUstream_st* stream) = 0;

  /// Gives seconds from any fixed moment.
  [[nodiscard]] virtual std::function<double()> clock() { return steady_seconds; }

  /// Throws NoRoomToTune.
  virtual std::unique_ptr<IMeasurementBackend> open(const Target& target,
                                                    const TuningProblem& problem,
                                                    const TimingOptions& timing) = 0;
};

class CudaBackendFactory final : public IBackendFactory {
 public:
  [[nodiscard]] bool is_capturing(CUstream_st* stream) override;
  std::unique_ptr<IMeasurementBackend> open(const Target& target, const TuningProblem& problem,
                                            const TimingOptions& timing) override;
};

}  // namespace launchfit::detail::inline tuning
