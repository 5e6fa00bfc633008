#include "service/learning/pooling.hpp"

#include <algorithm>
#include <cmath>

namespace launchfit::detail {

EarlierSamples::EarlierSamples(std::vector<std::vector<Sample>> runs, std::size_t candidates)
    : candidates_(candidates) {
  std::ranges::reverse(runs);
  for (std::vector<Sample>& samples : runs) {
    if (samples.empty()) continue;
    Estimates estimates{samples, candidates};
    runs_.push_back({std::move(samples), std::move(estimates)});
  }
}

std::vector<Sample> EarlierSamples::pooled_with(std::span<const Sample> fresh) const {
  std::vector<Sample> pooled{fresh.begin(), fresh.end()};
  if (runs_.empty()) return pooled;
  const double unlike = std::log(4);
  const Estimates latest{fresh, candidates_};
  std::vector<double> counts(candidates_);
  std::vector<double> sums(candidates_);
  const auto include = [&](const Estimates& estimates, double shift) {
    for (std::size_t i = 0; i < candidates_; ++i) {
      counts[i] += estimates.count(i);
      sums[i] += estimates.count(i) * (estimates.cost(i) + shift);
    }
  };
  include(latest, 0);
  for (const auto& [samples, estimates] : runs_) {
    double gaps = 0;
    double weights = 0;
    for (std::size_t i = 0; i < candidates_; ++i) {
      if (counts[i] == 0 || estimates.count(i) == 0) continue;
      const double weight = 1 / (1 / counts[i] + 1.0 / estimates.count(i));
      gaps += weight * (sums[i] / counts[i] - estimates.cost(i));
      weights += weight;
    }
    if (weights == 0 || std::abs(gaps / weights) > unlike) continue;
    const double shift = gaps / weights;
    include(estimates, shift);
    pooled.insert(pooled.begin(), samples.begin(), samples.end());
    for (Sample& sample : std::span{pooled}.first(samples.size()))
      sample.cost += static_cast<float>(shift);
  }
  return pooled;
}

}  // namespace launchfit::detail
