#include "service/learning/batches.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail {

std::size_t Batches::next(Contest& contest) {
  if (launches_left_ == 0) {
    candidate_ = contest.next();
    launches_left_ = launches;
  }
  --launches_left_;
  return candidate_;
}

std::optional<Timing> Batches::add(std::size_t candidate, const Timing& timing) {
  sums_.resize(std::max(sums_.size(), candidate + 1));
  Sums& sums = sums_[candidate];
  sums.log_time += std::log(timing.time);
  sums.log_items += timing.log_items;
  if (++sums.count < launches) return std::nullopt;
  const Sums full = std::exchange(sums, {});
  return Timing{std::exp(full.log_time / launches), static_cast<float>(full.log_items / launches)};
}

}  // namespace launchfit::detail
