#pragma once

#include <span>
#include <vector>

#include "service/learning/estimates.hpp"

namespace launchfit::detail {

/// Samples that earlier runs took of the same candidates.
class EarlierSamples {
 public:
  EarlierSamples() = default;

  /// `runs` are oldest first.
  EarlierSamples(std::vector<std::vector<Sample>> runs, std::size_t candidates);

  [[nodiscard]] bool empty() const { return runs_.empty(); }

  /// The earlier samples, followed by `fresh`. Each run had its own work, so it is shifted to the
  /// level of `fresh` by the candidates that they share. A run that shares none is left out, and so
  /// is one whose work was too unlike.
  [[nodiscard]] std::vector<Sample> pooled_with(std::span<const Sample> fresh) const;

 private:
  struct Run {
    std::vector<Sample> samples;
    Estimates estimates;
  };

  std::vector<Run> runs_;  ///< Newest first.
  std::size_t candidates_ = 0;
};

}  // namespace launchfit::detail
