#include "campaign/sizes.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/problem/building.hpp"

namespace launchfit::detail::inline campaign {
namespace {

using Choices = std::vector<std::set<std::int64_t>>;

void add_values(std::set<std::int64_t>& values, const Located& source, const SizeAxis& axis) {
  if (!axis.words.empty()) {
    const auto found = std::ranges::find(axis.words, folded(source.text), folded);
    if (found == axis.words.end())
      source.refuse(fmt::format("{} is {}; use {}", axis.name, in_quotes(source.text),
                                alternatives(axis.words)));
    values.insert(found - axis.words.begin());
    return;
  }
  const std::vector<Value> given = constant_values(source);
  if (given.empty()) source.refuse(in_quotes(source.text) + " gives no size; correct it");
  for (const Value& value : given) {
    const std::int64_t number = value.try_as<std::int64_t>().value_or(axis.least - 1);
    if (number < axis.least || number > axis.most) {
      source.refuse(fmt::format("{} is {}; it must be a whole number from {} to {}", axis.name,
                                value.text(), axis.least, axis.most));
    }
    values.insert(number);
  }
  if (values.size() > max_tasks)
    source.refuse(fmt::format("is over the limit of {} tasks; give fewer sizes", max_tasks));
}

std::vector<std::string> axis_names(const std::vector<SizeAxis>& axes, bool only_extents) {
  std::vector<std::string> names;
  for (const SizeAxis& axis : axes) {
    if (axis.is_extent || !only_extents) names.push_back(axis.name);
  }
  return names;
}

void add_item(Choices& choices, const SizeItem& item, const std::vector<SizeAxis>& axes) {
  const Located whole{"", item.place};
  const std::vector<std::string> extents = axis_names(axes, true);
  const std::vector<std::string> names = axis_names(axes, false);
  if (axes.empty())
    whole.refuse("the problem spells out its grid, so it takes no sizes; remove them");
  if (item.kind == SizeItem::Kind::OneShape && item.values.size() > extents.size())
    whole.refuse(fmt::format("has too many extents; give {}", fmt::join(extents, ", ")));
  for (std::size_t i = 0; i < item.values.size(); ++i) {
    const auto& [name, texts] = item.values[i];
    std::size_t first = item.kind == SizeItem::Kind::OneShape ? i : 0;
    if (item.kind == SizeItem::Kind::ByName) {
      first = static_cast<std::size_t>(std::ranges::find(names, name.text) - names.begin());
      if (first == names.size()) name.refuse("unknown axis; use " + alternatives(names));
      if (texts.empty()) name.refuse("is empty; give a value");
    }
    const std::size_t end = item.kind == SizeItem::Kind::ForAllExtents ? extents.size() : first + 1;
    for (std::size_t axis = first; axis < end; ++axis) {
      for (const Located& text : texts) add_values(choices[axis], text, axes[axis]);
    }
  }
}

void add_combinations(std::set<Shape>& shapes, Choices choices, const std::vector<SizeAxis>& axes,
                      const Located& source) {
  const std::string too_many =
      fmt::format("the sizes come to over the limit of {} tasks; give fewer", max_tasks);
  std::vector<Shape> begun{{}};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (const auto& usual = axes[axis].usual; choices[axis].empty() && usual)
      choices[axis] = {*usual};
    if (choices[axis].empty())
      source.refuse(fmt::format("no value for {}; give it in \"sizes\"", axes[axis].name));
    if (begun.size() * choices[axis].size() > max_tasks) source.refuse(too_many);
    std::vector<Shape> longer;
    for (const Shape& shape : begun) {
      for (const std::int64_t value : choices[axis]) longer.emplace_back(shape).push_back(value);
    }
    begun = std::move(longer);
  }
  shapes.insert(begun.begin(), begun.end());
  if (shapes.size() > max_tasks) source.refuse(too_many);
}

}  // namespace

std::vector<Shape> shapes_of(const std::vector<SizeItem>& items, const std::vector<SizeAxis>& axes,
                             const std::string& file) {
  std::set<Shape> shapes;
  Choices pooled(axes.size());
  std::optional<std::string> pool_place;
  for (const SizeItem& item : items) {
    if (item.kind == SizeItem::Kind::ForAllExtents) {
      add_item(pooled, item, axes);
      pool_place = item.place;
      continue;
    }
    Choices choices(axes.size());
    add_item(choices, item, axes);
    add_combinations(shapes, std::move(choices), axes, {"", item.place});
  }
  if (pool_place || items.empty())
    add_combinations(shapes, std::move(pooled), axes, {"", pool_place.value_or(file)});
  return {shapes.begin(), shapes.end()};
}

std::string shape_name(const Shape& shape, const std::vector<SizeAxis>& axes) {
  std::string name = axes.empty() ? "any" : "";
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const SizeAxis& axis = axes[i];
    const std::string value = axis.words.empty() ? std::to_string(shape[i])
                                                 : axis.words[static_cast<std::size_t>(shape[i])];
    if (axis.is_extent) {
      name += (i == 0 ? "" : "x") + value;
    } else if (shape[i] != axis.usual) {
      name += fmt::format("_{}={}", axis.name, value);
    }
  }
  return name;
}

}  // namespace launchfit::detail::inline campaign
