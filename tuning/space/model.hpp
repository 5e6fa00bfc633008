#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <launchfit/space.hpp>

namespace launchfit::detail::inline tuning {

using Random = std::mt19937_64;

/// From 0 up to but not including `count`.
template <typename Integer>
Integer below(Integer count, Random& random) {
  return static_cast<Integer>(random() % static_cast<std::uint64_t>(count));
}

/// A configuration, as the position of each parameter's value in its list.
using Point = std::vector<std::int32_t>;

/// The position of a parameter that does not exist in a configuration.
inline constexpr std::int32_t absent = -1;

struct PointHash {
  std::size_t operator()(const Point& point) const;
};
using PointSet = std::unordered_set<Point, PointHash>;

/// One parameter.
struct Axis {
  std::string name{};
  std::int32_t count = 0;
  std::vector<Value> listed{};  ///< Empty for a range.
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::optional<std::size_t> parent{};  ///< The earlier axis that decides whether it exists.
  std::vector<Value> parent_values{};

  [[nodiscard]] Value at(std::int32_t position) const;
  [[nodiscard]] std::optional<std::int32_t> find(const Value& value) const;

  /// The values, for messages.
  [[nodiscard]] std::string describe_values() const;
};

struct Constraint {
  std::string label;
  std::vector<std::size_t> axes;
  std::function<bool(const std::vector<Value>&)> rule;
};

/// A space that is a list of recorded configurations, and has no rules.
struct Table {
  std::vector<Point> rows;
  PointSet members;
};

struct SpaceModel {
  std::vector<Axis> axes{};
  std::vector<Constraint> constraints{};
  std::shared_ptr<const Table> table{};
  std::string pins{};  ///< What has narrowed it, for messages.

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  /// Throws ArgumentError that begins with `who` and names the nearest parameter.
  [[nodiscard]] std::size_t need(std::string_view name, std::string_view who) const;

  /// Reads only the axis's parent.
  [[nodiscard]] bool exists(std::size_t axis, const Point& point) const;

  /// Reads only the constraint's axes. `arguments` is working room.
  [[nodiscard]] bool holds(const Constraint& constraint, const Point& point,
                           std::vector<Value>& arguments) const;

  [[nodiscard]] bool allows(const Point& point) const;

  /// Moves one axis, and gives a random value to each parameter that this brings into being. The
  /// result may break a constraint.
  void move(Point& point, std::size_t axis, std::int32_t position, Random& random) const;

  [[nodiscard]] Parameters parameters_of(const Point& point) const;

  /// Nothing unless the space holds that configuration.
  [[nodiscard]] std::optional<Point> point_of(const Parameters& parameters) const;
};

/// The space of exactly these configurations.
Space space_of(const std::vector<const Parameters*>& configurations);

}  // namespace launchfit::detail::inline tuning
