#include "tuning/search/encoder.hpp"

#include <algorithm>
#include <bit>

namespace launchfit::detail::inline tuning {
namespace {

constexpr float middle = 0.5F;

/// Among so few values, being a power of two says no more than which value it is.
constexpr std::int32_t most_without_pattern = 4;

/// Numbers go by rank. Strings have no order, so they all lie in the middle.
std::vector<float> places_of(const std::vector<Value>& values) {
  std::vector<double> numbers;
  for (const Value& value : values) {
    if (const auto number = value.try_as<double>()) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  std::vector<float> places(values.size(), middle);
  for (std::size_t i = 0; i < values.size() && numbers.size() > 1; ++i) {
    if (const auto number = values[i].try_as<double>()) {
      const auto rank = std::ranges::lower_bound(numbers, *number) - numbers.begin();
      places[i] = static_cast<float>(rank) / static_cast<float>(numbers.size() - 1);
    }
  }
  return places;
}

}  // namespace

Encoder::Encoder(const SpaceModel& model) : model_(model) {
  for (std::size_t axis = 0; axis < model.axes.size(); ++axis) {
    if (model.axes[axis].count == 1) continue;
    axes_.push_back(axis);
    places_.push_back(places_of(model.axes[axis].listed));
  }
}

Features Encoder::encode(const Point& point) const {
  Features features;
  features.reserve(axes_.size() * features_per_axis);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = model_.axes[axes_[i]];
    const std::int32_t position = point[axes_[i]];
    float place = middle;
    bool is_power_of_two = false;
    if (position != absent) {
      place = places_[i].empty() ? static_cast<float>(position) / static_cast<float>(axis.count - 1)
                                 : places_[i][static_cast<std::size_t>(position)];
      is_power_of_two = axis.count > most_without_pattern &&
                        std::has_single_bit(axis.at(position).try_as<std::uint64_t>().value_or(0));
    }
    features.insert(features.end(),
                    {place, static_cast<float>(position), is_power_of_two ? 1.0F : 0.0F});
  }
  return features;
}

}  // namespace launchfit::detail::inline tuning
