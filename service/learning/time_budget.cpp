#include "service/learning/time_budget.hpp"

#include <algorithm>

namespace launchfit::detail::inline service {

void TimeBudget::update(double job_us, double lost_us) {
  constexpr double grace_us = 50'000;
  // Losses are known late, so each kind of work stops short of the limit.
  constexpr double margin_of_checks_us = 4'000;
  constexpr double margin_of_searches_us = 12'000;
  // Stopping and starting loses the launches in flight, so searches go on in long stretches.
  constexpr double stretch_us = 20'000;
  if (!is_limited()) return;
  const double balance_us = grace_us + share_ * job_us - lost_us;
  spare_us_ = balance_us - margin_of_searches_us;
  allows_routine_checks_ = balance_us > margin_of_checks_us;
  allows_searches_ = spare_us_ > (allows_searches_ ? 0 : stretch_us);
}

double TimeBudget::kept_for_costlier_us(double share) {
  constexpr double major_share = 0.05;
  return 25'000 * std::max(0.0, 1 - share / major_share);
}

}  // namespace launchfit::detail::inline service
