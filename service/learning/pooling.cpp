#include "service/learning/pooling.hpp"

#include <cmath>

namespace launchfit::detail::inline service {

void Lead::add(const Estimates& run, std::size_t challenger, std::size_t other) {
  if (run.count(challenger) == 0 || run.count(other) == 0) return;
  const double weight = 1 / (1.0 / run.count(challenger) + 1.0 / run.count(other));
  sum_ += weight * (run.cost(other) - run.cost(challenger));
  weight_ += weight;
}

void EarlierSamples::add(std::vector<Sample> samples, Estimates estimates) {
  if (!samples.empty()) runs_.insert(runs_.begin(), {std::move(samples), std::move(estimates)});
}

std::vector<Sample> EarlierSamples::pool_with(std::span<const Sample> own,
                                              const Estimates& of_own) {
  const double unlike = std::log(4);
  std::vector<Sample> pooled{own.begin(), own.end()};
  std::vector<double> counts(of_own.size());
  std::vector<double> sums(of_own.size());
  const auto include = [&](const Estimates& estimates, double shift) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (estimates.count(i) == 0) continue;
      counts[i] += estimates.count(i);
      sums[i] += estimates.count(i) * (std::log(estimates.time(i)) + shift);
    }
  };
  include(of_own, 0);
  for (auto& [samples, estimates, is_pooled] : runs_) {
    double gaps = 0;
    double weights = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0 || estimates.count(i) == 0) continue;
      const double weight = 1 / (1 / counts[i] + 1.0 / estimates.count(i));
      gaps += weight * (sums[i] / counts[i] - std::log(estimates.time(i)));
      weights += weight;
    }
    is_pooled = weights > 0 && std::abs(gaps / weights) <= unlike;
    if (!is_pooled) continue;
    const double shift = gaps / weights;
    include(estimates, shift);
    pooled.insert(pooled.begin(), samples.begin(), samples.end());
    for (Sample& sample : std::span{pooled}.first(samples.size()))
      sample.cost += static_cast<float>(shift);
  }
  return pooled;
}

Lead EarlierSamples::lead(std::size_t challenger, std::size_t other) const {
  Lead lead;
  for (const Run& run : runs_) {
    if (run.is_pooled) lead.add(run.estimates, challenger, other);
  }
  return lead;
}

}  // namespace launchfit::detail::inline service
