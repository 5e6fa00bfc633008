#pragma once

#include <atomic>

namespace launchfit::detail {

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

  /// Whether a trial that may lose `risk_us` can start beside `in_flight` others like it. If not
  /// even one can, searches pause until it can.
  bool request(double risk_us, int in_flight);

 private:
  double share_;
  double spare_us_ = 0;  ///< For searches.
  double wanted_us_ = 0;
  std::atomic<bool> allows_searches_{true};
  std::atomic<bool> allows_routine_checks_{true};
};

}  // namespace launchfit::detail
