#pragma once

#include <span>
#include <vector>

#include "service/learning/estimates.hpp"

namespace launchfit::detail::inline service {

/// By how much a challenger's cost is below another's, over samples that can be compared directly.
class Lead {
 public:
  /// Takes in one run, if it has timed both.
  void add(const Estimates& run, std::size_t challenger, std::size_t other);

  [[nodiscard]] bool is_known() const { return weight_ > 0; }

  /// The lead, less so many standard errors of samples with that `noise`. It must be known.
  [[nodiscard]] double at_least(double errors, double noise) const {
    return sum_ / weight_ - errors * noise / std::sqrt(weight_);
  }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

/// Samples that earlier runs took of the same candidates.
class EarlierSamples {
 public:
  /// Runs are added oldest first.
  void add(std::vector<Sample> samples, Estimates estimates);

  [[nodiscard]] bool empty() const { return runs_.empty(); }

  /// The earlier samples, followed by `own`. Each run had its own work, so it is shifted to the
  /// level of `own` by the candidates that they share. A run that shares none is left out, and so
  /// is one whose work was too unlike. The shifts are inexact, so this may guide a search but
  /// proves nothing.
  std::vector<Sample> pool_with(std::span<const Sample> own, const Estimates& of_own);

  /// Within each of the runs that were last pooled, which needs no shift.
  [[nodiscard]] Lead lead(std::size_t challenger, std::size_t other) const;

 private:
  struct Run {
    std::vector<Sample> samples;
    Estimates estimates;
    bool is_pooled = false;
  };

  std::vector<Run> runs_;  ///< Newest first.
};

}  // namespace launchfit::detail::inline service
