#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace launchfit::detail::inline tuning {

/// Discards samples that were taken while the GPU's clock was throttled.
class ThrottleFilter {
 public:
  /// `clock_share` gives the GPU's clock now, over its highest.
  explicit ThrottleFilter(std::function<double()> clock_share)
      : clock_share_(std::move(clock_share)) {}

  /// Calls `measure` until the clock is high after it, with ever longer pauses in between. A clock
  /// that stays low counts as the normal one from then on, so that a capped GPU can be tuned.
  double sample(const std::function<double()>& measure);

  /// A warning for the user, given once, if the clock has stayed low.
  std::optional<std::string> take_notice() { return std::exchange(notice_, std::nullopt); }

 private:
  std::function<double()> clock_share_;
  double normal_share_ = 1;
  std::optional<std::string> notice_;
};

}  // namespace launchfit::detail::inline tuning
