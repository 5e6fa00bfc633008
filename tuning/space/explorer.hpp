#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tuning/space/walk.hpp"

namespace launchfit::detail::inline tuning {

/// Finds a space's configurations, in order or at random, in bounded time and memory.
class Explorer {
 public:
  /// Throws ArgumentError, naming the constraint, if it finds no configuration.
  explicit Explorer(Space space);

  [[nodiscard]] const SpaceModel& model() const { return space_.model(); }

  /// The default configuration.
  [[nodiscard]] const Point& first() const { return first_; }

  /// The next in order that is not `taken`. Nothing at the end, or if none is within reach.
  std::optional<Point> next(const PointSet& taken);

  /// Uniform, but for a large group of parameters with very few valid settings.
  Point draw(Random& random);

  /// A random one that is not `taken`.
  std::optional<Point> draw(const PointSet& taken, Random& random);

 private:
  /// Axes that are tied to each other and to no other.
  struct Group {
    std::vector<std::size_t> axes;
    std::vector<std::int32_t> rows{};  ///< All its valid settings; empty if they are too many.
  };

  [[nodiscard]] std::uint64_t steps_per_group() const;
  void find_first(const Group& group);
  void try_to_list(Group& group) const;
  void draw_unlisted(const Group& group, Point& point, Random& random) const;

  Space space_;
  std::vector<Group> groups_;
  Point first_;
  Point wanderer_;  ///< Always valid.
  std::optional<Walk> walk_;
  std::size_t next_row_ = 0;
  bool has_given_first_ = false;
  bool has_tried_to_list_ = false;
};

/// Nothing if they are too many to count, or `gives_up` says so when it is asked now and then.
std::optional<std::uint64_t> count_points(const SpaceModel& model,
                                          const std::function<bool()>& gives_up = {});

}  // namespace launchfit::detail::inline tuning
