#include "tuning/problem/instance.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>

#include "profiles/src/variants.hpp"
#include "support/text.hpp"
#include "tuning/problem/script.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::array extent_axes{&Extent::x, &Extent::y, &Extent::z};

int bounded(const Expression& expression, const Bindings& bindings, int least) {
  constexpr int most = std::numeric_limits<int>::max();
  const std::int64_t number = expression.integer(bindings);
  if (number < least || number > most) {
    expression.source().refuse(fmt::format("{} gives {}; it must be from {} to {}",
                                           in_quotes(expression.source().text), number, least,
                                           most));
  }
  return static_cast<int>(number);
}

Extent extent_of(const std::vector<Expression>& axes, const Bindings& bindings, Extent otherwise) {
  for (std::size_t i = 0; i < axes.size(); ++i)
    otherwise.*extent_axes.at(i) = bounded(axes[i], bindings, 1);
  return otherwise;
}

}  // namespace

Instance::Instance(std::shared_ptr<const Problem> problem, const ProblemSize& size)
    : problem_(std::move(problem)), size_(size) {
  const std::vector<std::int64_t>& own = problem_->size;
  const bool is_given = size.x != unspecified_size;
  if (is_given &&
      (own.empty() || (own.size() < 2 && size.y != 1) || (own.size() < 3 && size.z != 1))) {
    throw ArgumentError(fmt::format(
        "{}: cannot take the size {}, since {}", problem_->file.string(), size_text(size),
        own.empty()
            ? "it spells out its grid; give no size, or give it a problem size in place of the grid"
            : fmt::format("its problem has {} axes; give no more than that", own.size())));
  }
  if (own.empty()) return;
  if (!is_given) size_ = {own[0], own.size() > 1 ? own[1] : 1, own.size() > 2 ? own[2] : 1};

  const std::vector<Value> extents{size_.x, size_.y, size_.z};
  size_data_.push_back(problem_->size_is_list
                           ? Datum{make_list({extents.begin(), extents.begin() + std::ssize(own)})}
                           : Datum{size_.x});
  for (std::size_t axis = 0; axis < problem_->axis_names.size(); ++axis)
    size_data_.push_back(datum_of(extents[axis]));
}

const Datum& Instance::size_datum(std::size_t slot) const {
  return size_data_[slot - problem_->parameters.size()];
}

Space Instance::space(std::span<const Instance> others) const {
  auto model = std::make_shared<SpaceModel>();
  for (const auto& [name, values] : problem_->parameters)
    model->axes.push_back({name, static_cast<std::int32_t>(values->size()), *values});

  if (problem_->script) model->table = problem_->script->configurations;
  add_constraints(*model);
  for (const Instance& other : others) other.add_constraints(*model);
  return Space{std::move(model)};
}

void Instance::add_constraints(SpaceModel& model) const {
  const auto self = std::make_shared<const Instance>(*this);
  for (const Expression& condition : problem_->constraints) {
    std::vector<std::size_t> axes = condition.names_used();
    std::erase_if(axes, [&](std::size_t slot) { return slot >= model.axes.size(); });
    // A walk tests a constraint when it reaches its last parameter, so it needs one.
    if (axes.empty()) axes.push_back(0);
    const auto rule = [self, &condition, axes](const std::vector<Value>& values) {
      const auto value_at = [&](std::size_t slot) {
        const auto position =
            static_cast<std::size_t>(std::ranges::find(axes, slot) - axes.begin());
        return position < axes.size() ? datum_of(values[position]) : self->size_datum(slot);
      };
      try {
        const Datum truth = condition.evaluate(std::cref(value_at));
        // `a > 1, a < 4` is a list, which Python would always take for true.
        if (std::holds_alternative<List>(truth) || std::holds_alternative<std::string>(truth))
          condition.source().refuse(fmt::format(
              "gives {}, not true or false; join conditions with and, and leave out inner quotes",
              describe(truth)));
        return is_true(truth);
      } catch (const DivisionByZero&) {
        return false;
      }
    };
    model.constraints.push_back({condition.source().text, axes, rule});
  }
}

LaunchShape Instance::shape(const KernelCall& call, const Parameters& parameters) const {
  const Bindings values = bindings(parameters);
  Geometry shape{extent_of(call.block, values, {})};
  shape.cooperative = call.is_cooperative;
  const Extent cluster = extent_of(call.cluster, values, {});
  for (const Expression& part : call.shared_bytes) {
    if (__builtin_add_overflow(shape.shared_bytes, bounded(part, values, 0), &shape.shared_bytes))
      part.source().refuse("the shared memory comes to over 2 GiB; ask for less");
  }
  if (call.grid_unit == KernelCall::GridUnit::ItemsPerBlock) {
    constexpr int unbounded = std::numeric_limits<int>::max();
    shape.items_per_block = extent_of(call.grid, values, shape.block);
    if (!call.max_grid.empty())
      shape.max_grid = extent_of(call.max_grid, values, {unbounded, unbounded, unbounded});
    return {shape, cluster};
  }
  Extent grid = extent_of(call.grid, values, {});
  if (problem_->script) {
    const Script::Sizes& listed = problem_->script->sizes_of(*problem_, parameters);
    grid = listed.grid;
    shape.shared_bytes = listed.shared_bytes;
  }
  if (call.grid_unit == KernelCall::GridUnit::Threads) {
    for (int Extent::*const axis : extent_axes) grid.*axis /= shape.block.*axis;
  }
  // One step of this size, and no more, is this grid whatever the problem size.
  shape.max_grid = shape.grid_multiple = grid;
  return {shape, cluster};
}

Bindings Instance::bindings(const Parameters& parameters) const {
  return [this, &parameters](std::size_t slot) {
    if (slot >= problem_->parameters.size()) return size_datum(slot);
    return datum_of(*parameters.find(problem_->parameters[slot].name));
  };
}

Bindings Instance::shared_bindings() const {
  return [this](std::size_t slot) -> Datum {
    if (slot >= problem_->parameters.size()) return size_datum(slot);
    const List& values = problem_->parameters[slot].values;
    return values->size() == 1 ? datum_of(values->front()) : values;
  };
}

std::vector<Instance> instances_of(Problem problem, std::span<const ProblemSize> sizes) {
  const auto shared = std::make_shared<const Problem>(std::move(problem));
  std::vector<Instance> instances;
  for (const ProblemSize& size : sizes) instances.emplace_back(shared, size);
  return instances;
}

}  // namespace launchfit::detail::inline tuning
