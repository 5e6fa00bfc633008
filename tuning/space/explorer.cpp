#include "tuning/space/explorer.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

// A step takes some tens of nanoseconds.
constexpr std::uint64_t listing_steps = 2'000'000;
constexpr std::uint64_t finding_steps = 4'000'000;
constexpr std::uint64_t counting_steps = 100'000'000;
constexpr std::size_t most_listed_values = 2'000'000;

[[noreturn]] void refuse_empty(const SpaceModel& model, const Walk& walk, bool is_proven) {
  const std::string hurdle = in_quotes(walk.last_hurdle()->label);
  const std::string pins = model.pins.empty() ? "" : " under the pins " + model.pins;
  if (is_proven) {
    throw ArgumentError(fmt::format(
        "the space is empty{}: the constraint {} rules out all that the others leave; loosen it",
        pins, hurdle));
  }
  throw ArgumentError(fmt::format(
      "the space seems empty{}: the constraint {} ruled out all that reached it in {} steps; "
      "loosen it, split it into rules on fewer parameters, or put valid values first",
      pins, hurdle, finding_steps));
}

/// Short walks get past a bad early choice, and long ones get through tight constraints.
void find_by_restarts(const SpaceModel& model, Walk& walk, Random& random) {
  std::uint64_t spent = 0;
  for (unsigned attempt = 0; spent < finding_steps; ++attempt) {
    std::uint64_t steps = std::uint64_t{64} << (attempt % 12);
    spent += steps;
    walk.restart(random);
    if (walk.next(steps) == Walk::Step::Found) return;
  }
  refuse_empty(model, walk, false);
}

std::optional<std::uint64_t> count_group(Walk walk, const std::function<bool()>& gives_up) {
  constexpr std::uint64_t slice = 256;
  std::uint64_t count = 0;
  for (std::uint64_t spent = 0; spent < counting_steps; spent += slice) {
    std::uint64_t steps = slice;
    Walk::Step step = walk.next(steps);
    for (; step == Walk::Step::Found; step = walk.next(steps)) ++count;
    if (step == Walk::Step::End) return count;
    if (gives_up && gives_up()) break;
  }
  return std::nullopt;
}

}  // namespace

Explorer::Explorer(Space space) : space_(std::move(space)), first_(model().axes.size(), absent) {
  if (model().axes.empty()) throw ArgumentError("the space has no parameters; add one");
  if (model().table) {
    first_ = model().table->rows.front();
    return;
  }
  std::vector<std::size_t> order;
  for (std::vector<std::size_t>& axes : independent_groups(model())) {
    order.insert(order.end(), axes.begin(), axes.end());
    groups_.push_back({std::move(axes)});
  }
  for (const Group& group : groups_) find_first(group);
  wanderer_ = first_;
  walk_.emplace(model(), std::move(order));
}

std::uint64_t Explorer::steps_per_group() const {
  return listing_steps / std::min<std::size_t>(groups_.size(), 16);
}

void Explorer::find_first(const Group& group) {
  std::uint64_t steps = steps_per_group();
  Walk walk{model(), group.axes};
  const Walk::Step step = walk.next(steps);
  if (step == Walk::Step::End) refuse_empty(model(), walk, true);
  if (step == Walk::Step::OutOfSteps) {
    Random fixed;
    find_by_restarts(model(), walk, fixed);
  }
  for (const std::size_t axis : group.axes) first_[axis] = walk.point()[axis];
}

void Explorer::try_to_list(Group& group) const {
  std::uint64_t steps = steps_per_group();
  Walk walk{model(), group.axes};
  Walk::Step step = walk.next(steps);
  const std::size_t room = most_listed_values / groups_.size();
  for (; step == Walk::Step::Found && group.rows.size() < room; step = walk.next(steps)) {
    for (const std::size_t axis : group.axes) group.rows.push_back(walk.point()[axis]);
  }
  if (step != Walk::Step::End) std::vector<std::int32_t>{}.swap(group.rows);
}

std::optional<Point> Explorer::next(const PointSet& taken) {
  if (!std::exchange(has_given_first_, true) && !taken.contains(first_)) return first_;
  if (!walk_) {
    for (const std::vector<Point>& rows = model().table->rows; ++next_row_ < rows.size();) {
      if (!taken.contains(rows[next_row_])) return rows[next_row_];
    }
    return std::nullopt;
  }
  for (std::uint64_t steps = counting_steps; walk_->next(steps) == Walk::Step::Found;) {
    if (walk_->point() != first_ && !taken.contains(walk_->point())) return walk_->point();
  }
  return std::nullopt;
}

Point Explorer::draw(Random& random) {
  if (model().table) return model().table->rows[below(model().table->rows.size(), random)];
  if (!std::exchange(has_tried_to_list_, true)) {
    for (Group& group : groups_) try_to_list(group);
  }
  Point point = wanderer_;
  for (const Group& group : groups_) {
    if (group.rows.empty()) {
      draw_unlisted(group, point, random);
      continue;
    }
    std::size_t cell = below(group.rows.size() / group.axes.size(), random) * group.axes.size();
    for (const std::size_t axis : group.axes) point[axis] = group.rows[cell++];
  }
  wanderer_ = point;
  return point;
}

void Explorer::draw_unlisted(const Group& group, Point& point, Random& random) const {
  constexpr int tries = 32;
  const SpaceModel& space = model();
  Point guess = point;
  for (int i = 0; i < tries; ++i) {
    for (const std::size_t axis : group.axes) {
      guess[axis] = space.exists(axis, guess) ? below(space.axes[axis].count, random) : absent;
    }
    if (!space.allows(guess)) continue;
    point = guess;
    return;
  }
  // Valid settings are rare here, so it wanders on from the last one, an axis or two at a time.
  for (int i = 0; i < tries; ++i) {
    guess = point;
    for (int moves = 1 + i % 2; moves > 0; --moves) {
      const std::size_t axis = group.axes[below(group.axes.size(), random)];
      space.move(guess, axis, below(space.axes[axis].count, random), random);
    }
    if (space.allows(guess)) point = guess;
  }
}

std::optional<Point> Explorer::draw(const PointSet& taken, Random& random) {
  constexpr int tries = 200;
  for (int i = 0; i < tries; ++i) {
    if (Point point = draw(random); !taken.contains(point)) return point;
  }
  return next(taken);
}

std::optional<std::uint64_t> count_points(const SpaceModel& model,
                                          const std::function<bool()>& gives_up) {
  if (model.table) return model.table->rows.size();
  std::uint64_t total = 1;
  bool is_known = true;
  for (const std::vector<std::size_t>& axes : independent_groups(model)) {
    const bool is_free =
        axes.size() == 1 && std::ranges::none_of(model.constraints, [&](const Constraint& rule) {
          return rule.axes.front() == axes.front();
        });
    const std::optional<std::uint64_t> count =
        is_free ? static_cast<std::uint64_t>(model.axes[axes.front()].count)
                : count_group({model, axes}, gives_up);
    if (count == std::uint64_t{0}) return 0;
    is_known = is_known && count && !__builtin_mul_overflow(total, *count, &total);
  }
  return is_known ? std::optional{total} : std::nullopt;
}

}  // namespace launchfit::detail::inline tuning
