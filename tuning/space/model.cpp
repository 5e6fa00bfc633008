#include "tuning/space/model.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline tuning {

std::size_t PointHash::operator()(const Point& point) const {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(point.data()), point.size() * sizeof(Point::value_type)});
}

Value Axis::at(std::int32_t position) const {
  if (listed.empty()) return first + step * position;
  return listed[static_cast<std::size_t>(position)];
}

std::optional<std::int32_t> Axis::find(const Value& value) const {
  if (!listed.empty()) {
    const auto found = std::ranges::find(listed, value);
    if (found == listed.end()) return std::nullopt;
    return static_cast<std::int32_t>(found - listed.begin());
  }
  const std::optional<std::int64_t> number = value.try_as<std::int64_t>();
  if (!number || *number < first || *number > first + step * (count - 1)) return std::nullopt;
  if ((*number - first) % step != 0) return std::nullopt;
  return static_cast<std::int32_t>((*number - first) / step);
}

std::string Axis::describe_values() const {
  constexpr std::int32_t most_shown = 16;
  std::vector<std::string> texts;
  texts.reserve(most_shown);
  for (std::int32_t i = 0; i < std::min(count, most_shown); ++i) texts.push_back(at(i).text());
  if (count > most_shown) texts.back() = "... " + at(count - 1).text();
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::optional<std::size_t> SpaceModel::find(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  if (found == axes.end()) return std::nullopt;
  return static_cast<std::size_t>(found - axes.begin());
}

std::size_t SpaceModel::need(std::string_view name, std::string_view who) const {
  if (const std::optional<std::size_t> axis = find(name)) return *axis;
  std::vector<std::string> names;
  std::ranges::transform(axes, std::back_inserter(names), &Axis::name);
  const std::string remedy = names.empty()
                                 ? "add it first"
                                 : "the nearest is " + in_quotes(nearest_match(name, names).word);
  throw ArgumentError(
      fmt::format("{}: the space has no parameter {}; {}", who, in_quotes(name), remedy));
}

bool SpaceModel::exists(std::size_t axis, const Point& point) const {
  const Axis& child = axes[axis];
  if (!child.parent) return true;
  const std::int32_t chosen = point[*child.parent];
  return chosen != absent &&
         std::ranges::count(child.parent_values, axes[*child.parent].at(chosen)) != 0;
}

bool SpaceModel::holds(const Constraint& constraint, const Point& point,
                       std::vector<Value>& arguments) const {
  arguments.clear();
  for (const std::size_t axis : constraint.axes) {
    if (point[axis] == absent) return true;
    arguments.push_back(axes[axis].at(point[axis]));
  }
  try {
    return constraint.rule(arguments);
  } catch (const ArgumentError& error) {
    throw ArgumentError(
        fmt::format("the constraint {}: {}", in_quotes(constraint.label), error.what()));
  }
}

bool SpaceModel::allows(const Point& point) const {
  if (table) return table->members.contains(point);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (exists(axis, point) == (point[axis] == absent)) return false;
  }
  std::vector<Value> arguments;
  return std::ranges::all_of(constraints, [&](const Constraint& constraint) {
    return holds(constraint, point, arguments);
  });
}

void SpaceModel::move(Point& point, std::size_t axis, std::int32_t position, Random& random) const {
  point[axis] = position;
  for (std::size_t later = axis; later < axes.size(); ++later) {
    if (!axes[later].parent) continue;
    if (!exists(later, point)) {
      point[later] = absent;
    } else if (point[later] == absent) {
      point[later] = below(axes[later].count, random);
    }
  }
}

Parameters SpaceModel::parameters_of(const Point& point) const {
  Parameters parameters;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (point[axis] != absent) parameters.set(axes[axis].name, axes[axis].at(point[axis]));
  }
  return parameters;
}

std::optional<Point> SpaceModel::point_of(const Parameters& parameters) const {
  Point point(axes.size(), absent);
  for (const auto& [name, value] : parameters) {
    const std::optional<std::size_t> axis = find(name);
    if (!axis) return std::nullopt;
    const std::optional<std::int32_t> position = axes[*axis].find(value);
    if (!position) return std::nullopt;
    point[*axis] = *position;
  }
  return allows(point) ? std::optional{point} : std::nullopt;
}

Space space_of(const std::vector<const Parameters*>& configurations) {
  auto model = std::make_shared<SpaceModel>();
  auto table = std::make_shared<Table>();
  std::map<std::string_view, std::size_t> axis_of;
  for (const Parameters* parameters : configurations) {
    for (const auto& [name, value] : *parameters) {
      if (axis_of.try_emplace(name, axis_of.size()).second) model->axes.push_back({name});
    }
  }
  for (const Parameters* parameters : configurations) {
    Point point(model->axes.size(), absent);
    for (const auto& [name, value] : *parameters) {
      const std::size_t index = axis_of[name];
      Axis& axis = model->axes[index];
      point[index] = (axis.count == 0 ? std::nullopt : axis.find(value)).value_or(axis.count);
      if (point[index] < axis.count) continue;
      axis.listed.push_back(value);
      ++axis.count;
    }
    if (table->members.insert(point).second) table->rows.push_back(std::move(point));
  }
  model->table = std::move(table);
  return Space{std::move(model)};
}

}  // namespace launchfit::detail::inline tuning
