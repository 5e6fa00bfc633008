#include "tuning/space/part.hpp"

#include "tuning/space/explorer.hpp"

namespace launchfit::detail::inline tuning {

Space restricted(const Space& space, const std::vector<Point>& points) {
  auto table = std::make_shared<Table>();
  for (const Point& point : points) {
    if (table->members.insert(point).second) table->rows.push_back(point);
  }
  auto model = std::make_shared<SpaceModel>(space.model());
  model->table = std::move(table);
  return Space{std::move(model)};
}

Space part_of(const Space& space, const Part& part, const Parameters& first) {
  if (part.count == 1) return space;
  const std::optional<std::uint64_t> total = space.count();
  if (!total) throw ArgumentError("the space is too large to count, so it cannot be split");
  Explorer explorer{space};
  std::vector<Point> points{space.model().point_of(first).value_or(explorer.first())};
  const std::uint64_t start = part.start_in(*total);
  const PointSet none;
  for (std::uint64_t i = 0; i < start + part.length_in(*total); ++i) {
    std::optional<Point> point = explorer.next(none);
    if (point && i >= start) points.push_back(*std::move(point));
  }
  return restricted(space, points);
}

}  // namespace launchfit::detail::inline tuning
