#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <limits>
#include <set>

#include <launchfit/space.hpp>
#include "profiles/src/profile.hpp"
#include "support/text.hpp"
#include "tuning/space/explorer.hpp"

namespace launchfit {

using namespace detail;

namespace {

constexpr std::size_t most_listed = 100'000;

void require_of(const Axis& axis, bool right, std::string_view remedy) {
  if (!right) throw ArgumentError(fmt::format("the parameter {} {}", in_quotes(axis.name), remedy));
}

std::shared_ptr<const SpaceModel> with_axis(SpaceModel model, Axis axis, const OnlyIf& condition) {
  require_of(axis, !axis.name.empty() && axis.name.find_first_of(",=: \t\r\n") == std::string::npos,
             "needs a name without spaces, commas, colons or equals signs, which pins use");
  require_of(axis, !model.find(axis.name), "is added twice; rename one");
  require_of(axis, !model.table, "cannot be added to recorded configurations");
  require_of(axis, model.axes.size() < max_parameters,
             fmt::format("is over the limit of {} parameters; split the problem", max_parameters));
  if (!condition.parameter.empty() || !condition.values.empty()) {
    const std::size_t index =
        model.need(condition.parameter, "the condition of " + in_quotes(axis.name));
    const Axis& parent = model.axes[index];
    const auto is_known = [&](const Value& value) { return parent.find(value).has_value(); };
    require_of(axis, !condition.values.empty() && std::ranges::all_of(condition.values, is_known),
               fmt::format("needs a condition on values that {} has: {}", in_quotes(parent.name),
                           parent.describe_values()));
    axis.parent = index;
    axis.parent_values = condition.values;
  }
  model.axes.push_back(std::move(axis));
  return std::make_shared<const SpaceModel>(std::move(model));
}

template <typename Next>
std::vector<Parameters> collect(const SpaceModel& model, std::size_t most, const Next& next) {
  std::vector<Parameters> found;
  while (found.size() < most) {
    const std::optional<Point> point = next();
    if (!point) break;
    found.push_back(model.parameters_of(*point));
  }
  return found;
}

}  // namespace

Space::Space() : model_(std::make_shared<const SpaceModel>()) {}

Space& Space::add(std::string name, std::vector<Value> values, const OnlyIf& condition) {
  Axis axis{std::move(name), static_cast<std::int32_t>(values.size()), std::move(values)};
  require_of(axis, !axis.listed.empty() && axis.listed.size() <= most_listed,
             fmt::format("needs from 1 to {} values; use add_range for more", most_listed));
  std::set<std::string> texts;
  for (const Value& value : axis.listed) {
    require_of(axis, std::isfinite(value.try_as<double>().value_or(0)),
               "has a value that is not finite; remove it");
    const std::optional<std::int64_t> whole = value.try_as<std::int64_t>();
    if (texts.insert(whole ? std::to_string(*whole) : value.text()).second) continue;
    require_of(axis, false, fmt::format("has {} twice; keep one", in_quotes(value.text())));
  }
  model_ = with_axis(*model_, std::move(axis), condition);
  return *this;
}

Space& Space::add_range(std::string name, std::int64_t first, std::int64_t last, std::int64_t step,
                        const OnlyIf& condition) {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  Axis axis{.name = std::move(name), .first = first, .step = step};
  std::int64_t span = 0;
  require_of(axis,
             step > 0 && first <= last && !__builtin_sub_overflow(last, first, &span) &&
                 span / step < most,
             fmt::format("needs first <= last, a step above 0, and at most {} values", most));
  axis.count = static_cast<std::int32_t>(span / step + 1);
  model_ = with_axis(*model_, std::move(axis), condition);
  return *this;
}

Space& Space::add_rule(std::string label, const std::vector<std::string>& names, std::size_t arity,
                       std::function<bool(const Values&)> rule) {
  const std::string who = "the constraint " + in_quotes(label);
  if (model_->table) throw ArgumentError(who + " cannot be added to recorded configurations");
  if (names.empty() || names.size() != arity) {
    throw ArgumentError(
        fmt::format("{} names {} parameters, and its rule takes {}; name one for "
                    "each argument, and at least one",
                    who, names.size(), arity));
  }
  Constraint constraint{std::move(label), {}, std::move(rule)};
  for (const std::string& name : names) constraint.axes.push_back(model_->need(name, who));
  auto model = std::make_shared<SpaceModel>(*model_);
  model->constraints.push_back(std::move(constraint));
  model_ = std::move(model);
  return *this;
}

std::optional<std::uint64_t> Space::count() const { return count_points(*model_); }

bool Space::contains(const Parameters& parameters) const {
  return model_->point_of(parameters).has_value();
}

std::vector<Parameters> Space::list(std::size_t most) const {
  Explorer explorer{*this};
  return collect(*model_, most, [&] { return explorer.next({}); });
}

std::vector<Parameters> Space::sample(std::size_t most, std::uint64_t seed) const {
  Explorer explorer{*this};
  Random random{seed};
  PointSet taken;
  return collect(*model_, most, [&] {
    std::optional<Point> point = explorer.draw(taken, random);
    if (point) taken.insert(*point);
    return point;
  });
}

}  // namespace launchfit
