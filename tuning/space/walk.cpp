#include "tuning/space/walk.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

namespace launchfit::detail::inline tuning {
namespace {

/// Each time, completes the constraint with the fewest settings left to try.
std::vector<std::size_t> pruning_order(const SpaceModel& model) {
  std::vector<std::size_t> order;
  std::vector<bool> placed(model.axes.size());
  const std::function<void(std::size_t)> place = [&](std::size_t axis) {
    if (placed[axis]) return;
    if (const auto parent = model.axes[axis].parent) place(*parent);
    placed[axis] = true;
    order.push_back(axis);
  };
  const auto settings_left = [&](const Constraint* constraint) {
    double settings = 1;
    for (const std::size_t axis : constraint->axes) {
      if (!placed[axis]) settings *= model.axes[axis].count;
    }
    return settings;
  };
  std::vector<const Constraint*> open;
  open.reserve(model.constraints.size());
  for (const Constraint& constraint : model.constraints) open.push_back(&constraint);
  while (!open.empty()) {
    const auto cheapest = std::ranges::min_element(open, {}, settings_left);
    std::ranges::for_each((*cheapest)->axes, place);
    open.erase(cheapest);
  }
  for (std::size_t axis = 0; axis < placed.size(); ++axis) place(axis);
  return order;
}

}  // namespace

std::vector<std::vector<std::size_t>> independent_groups(const SpaceModel& model) {
  std::vector<std::size_t> leader(model.axes.size());
  std::iota(leader.begin(), leader.end(), std::size_t{0});
  const auto join = [&](std::size_t a, std::size_t b) {
    const auto [kept, dropped] = std::minmax({leader[a], leader[b]});
    std::ranges::replace(leader, dropped, kept);
  };
  for (const Constraint& constraint : model.constraints) {
    for (const std::size_t axis : constraint.axes) join(axis, constraint.axes.front());
  }
  for (std::size_t axis = 0; axis < leader.size(); ++axis) {
    join(axis, model.axes[axis].parent.value_or(axis));
  }
  std::map<std::size_t, std::vector<std::size_t>> by_leader;
  for (const std::size_t axis : pruning_order(model)) by_leader[leader[axis]].push_back(axis);
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(by_leader.size());
  for (auto& [first, axes] : by_leader) groups.push_back(std::move(axes));
  return groups;
}

Walk::Walk(const SpaceModel& model, std::vector<std::size_t> order)
    : model_(model), point_(model.axes.size(), absent) {
  for (const std::size_t axis : order) levels_.push_back({axis});
  for (const Constraint& constraint : model.constraints) {
    const auto last = std::find_first_of(order.rbegin(), order.rend(), constraint.axes.begin(),
                                         constraint.axes.end());
    if (last == order.rend()) continue;
    levels_[static_cast<std::size_t>(order.rend() - last - 1)].constraints.push_back(&constraint);
  }
  enter(0);
}

void Walk::restart(Random& random) {
  random_ = &random;
  enter(0);
}

void Walk::enter(std::size_t depth) {
  depth_ = depth;
  Level& level = levels_[depth];
  level.tried = 0;
  level.count = model_.exists(level.axis, point_) ? model_.axes[level.axis].count : 0;
  level.start = random_ == nullptr || level.count == 0 ? 0 : below(level.count, *random_);
}

bool Walk::passes() {
  const std::vector<const Constraint*>& constraints = levels_[depth_].constraints;
  const auto broken = std::ranges::find_if(constraints, [&](const Constraint* constraint) {
    return !model_.holds(*constraint, point_, arguments_);
  });
  if (broken == constraints.end()) return true;
  if (last_hurdle_ == nullptr ||
      std::pair{depth_, *broken} > std::pair{hurdle_depth_, last_hurdle_}) {
    hurdle_depth_ = depth_;
    last_hurdle_ = *broken;
  }
  return false;
}

Walk::Step Walk::next(std::uint64_t& steps) {
  while (true) {
    Level& level = levels_[depth_];
    if (level.tried == std::max<std::int64_t>(level.count, 1)) {
      if (depth_ == 0) return Step::End;
      --depth_;
      continue;
    }
    if (steps == 0) return Step::OutOfSteps;
    --steps;
    const std::int64_t position = level.start + level.tried++;
    point_[level.axis] =
        level.count == 0 ? absent : static_cast<std::int32_t>(position % level.count);
    if (!passes()) continue;
    if (depth_ + 1 == levels_.size()) return Step::Found;
    enter(depth_ + 1);
  }
}

}  // namespace launchfit::detail::inline tuning
