#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace launchfit::detail::inline service {

/// One measurement of a candidate. Costs are logarithms, since noise and drift scale with the time.
struct Sample {
  std::uint32_t candidate = 0;
  float cost = 0;
  float log_items = 0;  ///< Of its problem. The same for all where that is not known.
  float excess = 0;     ///< The logarithm of the time really taken, over the time that `cost` is.
};

/// The samples with the costs that they would have if all their problems had had the mean size.
std::vector<Sample> at_equal_size(std::span<const Sample> samples, std::size_t candidates);

/// Each candidate's cost, with slow drift and outliers taken out.
class Estimates {
 public:
  Estimates() = default;

  /// `samples` are in the order in which they were measured.
  Estimates(std::span<const Sample> samples, std::size_t candidates);

  [[nodiscard]] std::size_t size() const { return counts_.size(); }
  [[nodiscard]] int count(std::size_t candidate) const { return counts_[candidate]; }

  /// Both need a count above 0. The cost is the logarithm of the time, unless `judge_as` has set
  /// it.
  [[nodiscard]] double time(std::size_t candidate) const { return times_[candidate]; }
  [[nodiscard]] double cost(std::size_t candidate) const { return costs_[candidate]; }

  /// The plain mean of the time really taken, with every outlier. It needs a count above 0.
  [[nodiscard]] double mean_time(std::size_t candidate) const { return mean_times_[candidate]; }

  /// Whether outliers take much of the time, as when most launches have little work.
  [[nodiscard]] bool has_heavy_outliers() const { return has_heavy_outliers_; }

  void judge_as(std::size_t candidate, double time) { costs_[candidate] = std::log(time); }

  /// The deviation of one sample. It errs on the high side while few samples repeat a candidate.
  [[nodiscard]] double noise() const { return noise_; }

  void assume_noise_of_at_least(double noise) { noise_ = std::max(noise_, noise); }

  /// The standard error of the difference between two costs.
  [[nodiscard]] double error(std::size_t a, std::size_t b) const;

 private:
  std::vector<int> counts_;
  std::vector<double> costs_;
  std::vector<double> times_;
  std::vector<double> mean_times_;
  bool has_heavy_outliers_ = false;
  double noise_ = 0;
};

}  // namespace launchfit::detail::inline service
