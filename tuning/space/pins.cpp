#include "tuning/space/pins.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>

#include "profiles/src/variants.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  return fault == std::errc{} && end == text.data() + text.size() ? std::optional{number}
                                                                  : std::nullopt;
}

/// The value as the space spells it.
Value checked_value(const Axis& axis, const Value& value) {
  if (const auto position = axis.find(value)) return axis.at(*position);
  throw ArgumentError(fmt::format("the pin {}={} names no value of that parameter; choose from {}",
                                  axis.name, in_quotes(value.text()), axis.describe_values()));
}

}  // namespace

Value value_from_text(std::string_view text) {
  if (const auto whole = number_in<std::int64_t>(text)) return *whole;
  if (const auto real = number_in<double>(text); real && std::isfinite(*real)) return *real;
  const std::string word = folded(text);
  for (const char* yes : {"true", "yes", "on"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "no", "off"}) {
    if (word == no) return false;
  }
  return std::string{text};
}

Parameters parse_pins(std::string_view text, std::string_view tool, int index,
                      const SpaceModel& model) {
  Parameters pins;
  for (const std::string_view pin : split(text, ',')) {
    const std::size_t equals = pin.find('=');
    if (equals == std::string_view::npos) {
      throw ArgumentError(
          fmt::format("{} is no pin; write NAME=VALUE or TOOL:NAME=VALUE, with commas between",
                      in_quotes(pin)));
    }
    std::string_view name = pin.substr(0, equals);
    std::string who = "the pin " + in_quotes(pin);
    if (const std::size_t colon = name.rfind(':'); colon != std::string_view::npos) {
      const std::string scope = folded(name.substr(0, colon));
      if (scope != folded(tool) && scope != fmt::format("{}[{}]", folded(tool), index)) continue;
      name.remove_prefix(colon + 1);
    } else {
      who += " (write TOOL: or TOOL[INDEX]: before it to pin fewer problems)";
    }
    const Axis& axis = model.axes[model.need(trimmed(name), who)];
    const std::string word{trimmed(pin.substr(equals + 1))};
    const Value value = checked_value(axis, axis.find(word) ? word : value_from_text(word));
    if (const Value* const earlier = pins.find(axis.name);
        earlier != nullptr && *earlier != value) {
      throw ArgumentError(fmt::format("{} is pinned twice; keep one", in_quotes(axis.name)));
    }
    pins.set(axis.name, value);
  }
  return pins;
}

Space pinned(const Space& space, const Parameters& pins) {
  if (pins.empty()) return space;
  auto model = std::make_shared<SpaceModel>(space.model());
  if (model->table) throw ArgumentError("recorded configurations cannot be pinned");
  Parameters spelt;
  for (const auto& [name, value] : pins) {
    Axis& axis = model->axes[model->need(name, "the pin " + in_quotes(name + "=" + value.text()))];
    axis.listed = {checked_value(axis, value)};
    axis.count = 1;
    spelt.set(name, axis.listed.front());
  }
  model->pins = sorted_text(spelt);
  for (const auto& [name, value] : pins) {
    const Axis* child = &model->axes[model->need(name, "a pin")];
    for (; child->parent; child = &model->axes[*child->parent]) {
      const Axis& parent = model->axes[*child->parent];
      if (std::ranges::any_of(child->parent_values,
                              [&](const Value& wanted) { return parent.find(wanted).has_value(); }))
        continue;
      throw ArgumentError(
          fmt::format("the pins {} clash: {} does not exist where {} is {}; drop one", model->pins,
                      in_quotes(name), in_quotes(parent.name), parent.describe_values()));
    }
  }
  return Space{std::move(model)};
}

std::string literal_of(const Value& value) {
  const std::string text = value.text();
  const bool looks_whole = text.find_first_not_of("-0123456789") == std::string::npos;
  return std::holds_alternative<double>(value.held()) && looks_whole ? text + ".0" : text;
}

}  // namespace launchfit::detail::inline tuning
