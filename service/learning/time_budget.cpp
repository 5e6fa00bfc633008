#include "service/learning/time_budget.hpp"

#include <algorithm>

namespace launchfit::detail {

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
  allows_searches_ = spare_us_ > wanted_us_ + (allows_searches_ ? 0 : stretch_us);
  if (allows_searches_) wanted_us_ = 0;
}

bool TimeBudget::request(double risk_us, int in_flight) {
  if (!is_limited() || risk_us * (in_flight + 1) <= spare_us_) return true;
  if (in_flight == 0) wanted_us_ = std::max(wanted_us_, risk_us);
  return false;
}

}  // namespace launchfit::detail
