// What a search's candidates cost, and what trying them has cost.

#include <algorithm>
#include <cmath>

#include "service/learning/online_search.hpp"
#include "service/learning/search_thresholds.hpp"

namespace launchfit::detail::inline service {

double OnlineSearch::time(std::size_t candidate) const { return estimates_.time(candidate); }

Estimates OnlineSearch::estimates_of(std::span<const Sample> samples) const {
  Estimates estimates{samples, candidates_.size()};
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    const Handicap& handicap = candidates_[i].handicap;
    if (estimates.count(i) == 0 || handicap.least_us == 0) continue;
    estimates.judge_as(i,
                       std::max<double>(estimates.time(i) + handicap.added_us, handicap.least_us));
  }
  if (!budget_.guards_incumbent || estimates.count(incumbent) == 0) return estimates;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (estimates.count(i) == 0) continue;
    const double over_limit =
        estimates.mean_time(i) / (thresholds::most_mean_time * estimates.mean_time(incumbent));
    const double least_cost = estimates.cost(incumbent) + std::log(over_limit);
    if (over_limit > 1 && estimates.cost(i) < least_cost)
      estimates.judge_as(i, std::exp(least_cost));
  }
  return estimates;
}

double OnlineSearch::time_lost() const {
  double unsearched = HUGE_VAL;
  for (const std::size_t i : {incumbent, usual_}) {
    if (estimates_.count(i) > 0) unsearched = std::min(unsearched, time(i));
  }
  double lost = 0;
  for (std::size_t i = 0; i < candidates_.size() && unsearched < HUGE_VAL; ++i) {
    if (estimates_.count(i) > 0) lost += records_[i].spent * (1 - unsearched / time(i));
  }
  return lost;
}

double OnlineSearch::launches_lost() const {
  double lost = 0;
  for (std::size_t i = 0; i < candidates_.size() && estimates_.count(incumbent) > 0; ++i) {
    if (estimates_.count(i) == 0) continue;
    lost += estimates_.count(i) * (time(i) / time(incumbent) - 1);
  }
  return lost;
}

}  // namespace launchfit::detail::inline service
