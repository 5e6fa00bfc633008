#pragma once

#include <functional>
#include <vector>

#include "tuning/check/comparison.hpp"
#include "tuning/engine/trial.hpp"
#include "tuning/evaluate/backend.hpp"

namespace launchfit::detail::inline tuning {

/// Puts a problem's buffers in a known state, and judges the outputs on the host.
class Checker {
 public:
  /// Copies what the outputs hold now.
  Checker(const TuningProblem& problem, IMeasurementBackend& backend);

  /// Gets the expected values. `call_of` turns a reference configuration into its call.
  void prepare(const std::function<LaunchCall(const Parameters&)>& call_of);

  /// Poisons the outputs and scratch, and restores the in-place buffers. Call it before each run.
  void reset();

  /// Of what the last run left.
  Verdict judge();

  /// The outputs are named as in messages: `check 0` and so on.
  [[nodiscard]] OutputChecks checks() const;

  /// Leaves the outputs and in-place buffers as they were at first.
  void put_back();

 private:
  using HostBytes = std::shared_ptr<std::vector<std::byte>>;

  struct Output {
    explicit Output(const Expectation& given) : rule(given), original(given.output.bytes) {}

    const Expectation& rule;
    std::vector<std::byte> original;
    HostArray expected{};
    std::vector<std::byte> poison{};  ///< Empty where setting every bit will do.
    /// Kept between checks, since fresh pages cost more than the copy into them.
    HostBytes latest = std::make_shared<std::vector<std::byte>>();
  };

  HostArray read(const Output& output, const HostBytes& bytes);
  HostArray expected_of(const Output& output,
                        const std::function<LaunchCall(const Parameters&)>& call_of);

  const TuningProblem& problem_;
  IMeasurementBackend& backend_;
  std::vector<Output> outputs_;
};

}  // namespace launchfit::detail::inline tuning
