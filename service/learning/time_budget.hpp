#pragma once

#include <atomic>

namespace launchfit::detail::inline service {

/// Decides what learning can afford. It may lose 50 ms, and a percentage of the job's time so far.
/// Searches pause before checks do, since checks are what keeps the job from becoming slower.
///
/// Any thread may call the `allows_` members. The rest is for one thread at a time.
class TimeBudget {
 public:
  /// 100 percent is no limit.
  explicit TimeBudget(double percent) : share_(percent / 100) { update(0, 0); }

  [[nodiscard]] bool is_limited() const { return share_ < 1; }
  [[nodiscard]] bool allows_searches() const { return allows_searches_; }
  [[nodiscard]] bool allows_routine_checks() const { return allows_routine_checks_; }

  /// `lost_us` is all that learning has cost in `job_us`, less what it has saved.
  void update(double job_us, double lost_us);

  /// Whether searches may run, and could bear to lose `risk_us` at once.
  [[nodiscard]] bool can_bear(double risk_us) const {
    return !is_limited() || (allows_searches_ && risk_us <= spare_us_);
  }

  /// How much must be left for a kernel with that share of the GPU's time to have trials.
  [[nodiscard]] static double kept_for_costlier_us(double share);

 private:
  double share_;
  double spare_us_ = 0;  ///< For searches.
  std::atomic<bool> allows_searches_{true};
  std::atomic<bool> allows_routine_checks_{true};
};

}  // namespace launchfit::detail::inline service
