#include "service/learning/batches.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace launchfit::detail::inline service {

std::size_t Batches::next(OnlineSearch& search) {
  if (owed_.empty()) owed_.assign(launches, search.next());
  const std::size_t candidate = owed_.back();
  owed_.pop_back();
  return candidate;
}

void Batches::miss(std::size_t candidate, OnlineSearch& search) {
  if (++sums_of(candidate).misses % (2 * launches) != 0) {
    owed_.push_back(candidate);
    return;
  }
  std::erase(owed_, candidate);
  search.discard(candidate);
}

std::optional<Timing> Batches::add(std::size_t candidate, const Timing& timing) {
  Sums& sums = sums_of(candidate);
  sums.misses = 0;
  sums.log_time += std::log(timing.time);
  sums.log_items += timing.log_items;
  sums.time_taken += timing.time * std::exp(timing.excess);
  if (++sums.count < launches) return std::nullopt;
  const Sums full = std::exchange(sums, {});
  const double time = std::exp(full.log_time / launches);
  return Timing{time, static_cast<float>(full.log_items / launches),
                static_cast<float>(std::log(full.time_taken / launches / time))};
}

Batches::Sums& Batches::sums_of(std::size_t candidate) {
  sums_.resize(std::max(sums_.size(), candidate + 1));
  return sums_[candidate];
}

}  // namespace launchfit::detail::inline service
