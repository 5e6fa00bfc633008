#pragma once

#include <cstdint>
#include <vector>

#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// The axes, in groups that no constraint or condition ties together. Each group is in the order
/// that lets its constraints be tested soonest.
std::vector<std::vector<std::size_t>> independent_groups(const SpaceModel& model);

/// Goes through the valid settings of some whole groups of axes, depth first. It tests each
/// constraint as soon as the last of its parameters has a value.
class Walk {
 public:
  enum class Step { Found, End, OutOfSteps };

  Walk(const SpaceModel& model, std::vector<std::size_t> order);

  /// Each value that it tries costs one of `steps`.
  Step next(std::uint64_t& steps);

  /// Begins again, and from now on takes each axis's values from a random start.
  void restart(Random& random);

  /// Axes outside the walk are absent.
  [[nodiscard]] const Point& point() const { return point_; }

  /// The constraint that stopped the settings that got furthest. Null if none has failed.
  [[nodiscard]] const Constraint* last_hurdle() const { return last_hurdle_; }

 private:
  struct Level {
    std::size_t axis = 0;
    std::vector<const Constraint*> constraints{};
    std::int64_t tried = 0;
    std::int64_t start = 0;
    std::int64_t count = 0;  ///< 0 where the parameter does not exist.
  };

  void enter(std::size_t depth);
  bool passes();

  const SpaceModel& model_;
  std::vector<Level> levels_;
  std::size_t depth_ = 0;
  Point point_;
  Random* random_ = nullptr;
  std::vector<Value> arguments_;
  const Constraint* last_hurdle_ = nullptr;
  std::size_t hurdle_depth_ = 0;
};

}  // namespace launchfit::detail::inline tuning
