#include "service/learning/estimates.hpp"

#include <algorithm>
#include <cmath>

namespace launchfit::detail::inline service {
namespace {

/// No clock is better than this, whatever a few equal readings suggest.
constexpr double least_noise = 0.003;

/// Samples that are taken to share one drift.
constexpr std::size_t round_length = 12;

/// The lower of two middle values: a launch can be delayed, but not hurried.
double low_median(std::vector<double>& values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Pulls in samples that are far from their candidate's median, such as a preempted launch.
std::vector<Sample> without_outliers(std::span<const Sample> samples, std::size_t candidates) {
  std::vector<std::vector<double>> by_candidate(candidates);
  for (const Sample& sample : samples) by_candidate[sample.candidate].push_back(sample.cost);
  std::vector<double> steps;
  std::vector<double> medians(candidates);
  for (std::size_t i = 0; i < candidates; ++i) {
    std::vector<double>& costs = by_candidate[i];
    for (std::size_t k = 1; k < costs.size(); ++k) {
      steps.push_back(std::abs(costs[k] - costs[k - 1]));
    }
    if (!costs.empty()) medians[i] = low_median(costs);
  }
  std::vector<Sample> kept{samples.begin(), samples.end()};
  if (steps.size() < 4) return kept;

  // A high quantile, so that work which takes only a few values does not pass for noiseless.
  const auto usual_step = steps.begin() + (std::ssize(steps) - 1) * 4 / 5;
  std::ranges::nth_element(steps, usual_step);
  const double reach = 2.5 * std::max(*usual_step, 2 * least_noise);
  for (Sample& sample : kept) {
    const double median = medians[sample.candidate];
    sample.cost =
        static_cast<float>(std::clamp<double>(sample.cost, median - reach, median + reach));
  }
  return kept;
}

/// How fast the cost rises with `log_items` within the candidates, by least squares.
double slope_of(std::span<const Sample> samples, std::size_t candidates) {
  struct Sums {
    double count = 0;
    double log_items = 0;
  };
  std::vector<Sums> sums(candidates);
  for (const Sample& sample : samples) {
    ++sums[sample.candidate].count;
    sums[sample.candidate].log_items += sample.log_items;
  }
  double products = 0;
  double squares = 1e-4;  // Sizes that hardly differ show no slope.
  for (const Sample& sample : samples) {
    const Sums& own = sums[sample.candidate];
    const double offset = sample.log_items - own.log_items / own.count;
    products += offset * sample.cost;
    squares += offset * offset;
  }
  return products / squares;
}

}  // namespace

std::vector<Sample> at_equal_size(std::span<const Sample> samples, std::size_t candidates) {
  std::vector<Sample> adjusted{samples.begin(), samples.end()};
  const auto has_other_size = [&](const Sample& sample) {
    return sample.log_items != samples.front().log_items;
  };
  if (std::ranges::none_of(samples, has_other_size)) return adjusted;
  double mean = 0;
  for (const Sample& sample : samples) mean += sample.log_items;
  mean /= static_cast<double>(samples.size());
  double slope = 0;
  // Each pass sees the outliers more clearly.
  for (int pass = 0; pass < 3; ++pass) {
    const double more = slope_of(without_outliers(adjusted, candidates), candidates);
    slope = std::clamp(slope + more, 0.0, 3.0);
    for (std::size_t i = 0; i < samples.size(); ++i)
      adjusted[i].cost =
          static_cast<float>(samples[i].cost - slope * (samples[i].log_items - mean));
  }
  return adjusted;
}

// Fits cost = candidate + round by turns. A round's part is shrunk towards 0, which leaves it with
// the candidates whenever the two cannot be told apart.
Estimates::Estimates(std::span<const Sample> samples, std::size_t candidates)
    : counts_(candidates), costs_(candidates), times_(candidates), mean_times_(candidates) {
  constexpr int passes = 10;
  constexpr double shrinkage = 2;
  const std::vector<Sample> kept = without_outliers(samples, candidates);
  for (const Sample& sample : kept) ++counts_[sample.candidate];

  std::vector<double> drifts(kept.size() / round_length + 1);
  const auto residual = [&](std::size_t i) {
    return kept[i].cost - costs_[kept[i].candidate] - drifts[i / round_length];
  };
  for (int pass = 0; pass < passes; ++pass) {
    std::ranges::fill(drifts, 0);
    for (std::size_t i = 0; pass > 0 && i < kept.size(); ++i) {
      const std::size_t round = i / round_length;
      const auto members = std::min(round_length, kept.size() - round * round_length);
      drifts[round] +=
          (kept[i].cost - costs_[kept[i].candidate]) / (static_cast<double>(members) + shrinkage);
    }
    std::ranges::fill(costs_, 0);
    for (std::size_t i = 0; i < kept.size(); ++i) {
      costs_[kept[i].candidate] +=
          (kept[i].cost - drifts[i / round_length]) / counts_[kept[i].candidate];
    }
  }

  for (std::size_t i = 0; i < candidates; ++i) times_[i] = counts_[i] > 0 ? std::exp(costs_[i]) : 0;

  double with_outliers = 0;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const Sample& sample = samples[i];
    with_outliers += std::exp(sample.cost - kept[i].cost);
    mean_times_[sample.candidate] +=
        std::exp(sample.cost + sample.excess - drifts[i / round_length]) /
        counts_[sample.candidate];
  }
  has_heavy_outliers_ = with_outliers > 1.3 * static_cast<double>(kept.size());

  double squares = 0;
  for (std::size_t i = 0; i < kept.size(); ++i) squares += residual(i) * residual(i);
  const auto tried = std::ranges::count_if(counts_, [](int count) { return count > 0; });
  const auto repeats = static_cast<double>(std::ssize(kept) - tried);
  const double freedom = repeats * (1 - 1 / (round_length + shrinkage));
  constexpr double unknown_noise = 0.3;
  noise_ = freedom < 1.5 ? unknown_noise
                         : std::max(least_noise, std::sqrt(squares / freedom)) * (1 + 3 / freedom);
}

double Estimates::error(std::size_t a, std::size_t b) const {
  return noise_ * std::sqrt(1.0 / counts_[a] + 1.0 / counts_[b]);
}

}  // namespace launchfit::detail::inline service
