#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "service/learning/contest.hpp"

namespace launchfit::detail {

/// Turns several launches of a candidate into one sample. Under load a launch's duration depends so
/// much on what runs beside it that one alone says little.
class Batches {
 public:
  static constexpr int launches = 8;

  /// The candidate for one more launch. It asks the contest once for each batch.
  std::size_t next(Contest& contest);

  /// Gives the geometric mean of the candidate's last batch, once that is full.
  std::optional<Timing> add(std::size_t candidate, const Timing& timing);

 private:
  struct Sums {
    int count = 0;
    double log_time = 0;
    double log_items = 0;
  };

  std::size_t candidate_ = 0;
  int launches_left_ = 0;
  std::vector<Sums> sums_;
};

}  // namespace launchfit::detail
