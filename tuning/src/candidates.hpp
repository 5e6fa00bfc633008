#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "tuning/measure/checker.hpp"
#include "tuning/src/task.hpp"

namespace launchfit::detail {

/// Ends the message of the trial that lost the device.
inline constexpr std::string_view loss_of_device = ", which leaves CUDA unusable in this process";

struct Candidate {
  Trial trial{};
  std::string resources{};  ///< Its kernel's.
  int iterations = 1;
  double batch_seconds = 0;
  double fastest_us = std::numeric_limits<double>::infinity();  ///< Per call, in any one batch.
  /// Its time as if the clocks had stayed as they were at first. Nothing if it cannot win.
  std::optional<double> score{};
};

/// Takes candidates through their steps on a bench. Whatever goes wrong becomes a status.
class Examiner {
 public:
  Examiner(const Task& task, const Target& target, IBench& bench);

  /// Sizes, checks and warms up a candidate. True if it is fit to be timed.
  bool admit(Candidate& candidate, const std::function<bool()>& must_stop);

  bool check(Candidate& candidate);

  /// Microseconds per call, from one batch.
  std::optional<double> time(Candidate& candidate);

  [[nodiscard]] bool has_lost_device() const { return has_lost_device_; }

  /// Both throw what the bench does.
  void prepare();
  void put_back();

 private:
  [[nodiscard]] Call call_of(const Variant& variant) const;

  template <typename Step>
  bool attempt(Candidate& candidate, const Step& step);

  const Task& task_;
  const Target& target_;
  IBench& bench_;
  Checker checker_;
  bool has_lost_device_ = false;
};

/// The configuration and its sizes, with the status `Illegal` if it must not be launched.
Candidate sized_candidate(const Task& task, const Target& target, Parameters parameters);

}  // namespace launchfit::detail
