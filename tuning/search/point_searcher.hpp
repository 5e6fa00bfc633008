#pragma once

#include <launchfit/search.hpp>
#include "tuning/space/explorer.hpp"

namespace launchfit::detail::inline tuning {

/// What the built-in searchers share: they work on points, and never give one twice.
class PointSearcher : public ISearcher {
 public:
  explicit PointSearcher(const SearchStart& start) : explorer_(start.space), random_(start.seed) {}

  std::vector<Parameters> propose(std::size_t most) final;
  void observe(const Observation& result) final;

 protected:
  /// One that is not taken.
  virtual std::optional<Point> choose() = 0;
  virtual void learn(const Point& /*point*/, std::optional<double> /*time_us*/) {}

  Explorer explorer_;
  Random random_;
  PointSet taken_;
};

}  // namespace launchfit::detail::inline tuning
