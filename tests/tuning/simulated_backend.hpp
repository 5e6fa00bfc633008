#pragma once

#include <functional>
#include <random>

#include "tests/support/rig.hpp"
#include "tuning/evaluate/backend.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit::test {

/// A stand-in GPU whose memory is the host's, and whose clock moves only when a candidate spends.
class SimulatedBackends final : public detail::IBackendFactory {
 public:
  /// Takes that long, times the slowdown and the noise of the present batch.
  void spend(double microseconds) { now_us += microseconds * slowdown(now_us) * batch_noise; }

  bool is_capturing(CUstream_st* /*stream*/) override { return capturing; }
  std::function<double()> clock() override {
    return [this] { return now_us / 1e6; };
  }
  std::unique_ptr<detail::IMeasurementBackend> open(const detail::Target& target,
                                                    const TuningProblem& problem,
                                                    const TimingOptions& timing) override;

  std::function<double(double now_us)> slowdown = [](double /*now_us*/) { return 1.0; };
  std::function<double()> clock_share = [] { return 1.0; };
  double noise = 0;  ///< The standard deviation of a batch's time, as a share of it.
  double batch_noise = 1;
  double clock_cost_us = 0;  ///< Added to each timed batch.
  double now_us = 0;
  bool capturing = false;
  bool is_full = false;
  int timed_batches = 0;
  std::mt19937 random{};
};

/// A service on a described H100, and a problem whose `block` of 128 is the fastest.
class WithSimulatedBackend : public WithService {
 protected:
  WithSimulatedBackend();

  TuningResult run() { return detail::tune_in(backends, service(), problem, tuning, {}); }
  Variant serve() { return detail::serve_or_tune_in(backends, service(), problem, tuning, {}); }

  /// Makes each call spend what `cost_us` gives.
  void costs(std::function<double(const Parameters&)> cost_us);

  SimulatedBackends backends;
  TuningProblem problem;
  TuningOptions tuning{.use_environment = false};
  int calls = 0;
};

}  // namespace launchfit::test
