#pragma once

#include <unordered_map>

#include "tuning/search/search_run.hpp"

namespace launchfit::detail {

/// Recorded results, ready for any number of searches.
class Recording {
 public:
  /// Of a repeated configuration, the fastest time counts. Throws ArgumentError if there is none.
  explicit Recording(const History& recorded);

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] double optimum_us() const { return optimum_us_; }

  [[nodiscard]] Replay replay(const SearchOptions& options, std::size_t group) const;

 private:
  Space space_;
  std::unordered_map<Point, double, PointHash> times_;  ///< Of those that ran.
  double optimum_us_ = 0;
};

}  // namespace launchfit::detail
