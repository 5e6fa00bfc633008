#pragma once

#include <cmath>

#include "profiles/src/variants.hpp"
#include "tuning/problem/instance.hpp"

// Measurements of a tuning over one or more problem sizes.

namespace launchfit::detail::inline tuning {

/// The name of a measurement at one of the sizes.
inline std::string measurement_at(const std::string& name, std::span<const Instance> instances,
                                  std::size_t size) {
  return instances.size() == 1 ? name : name + "_at_" + size_text(instances[size].size());
}

/// Of `value(0)` to `value(count - 1)`, so that every size counts the same, however long it takes.
template <typename ValueAt>
double geometric_mean(std::size_t count, const ValueAt& value) {
  if (count == 1) return value(0);
  double logarithms = 0;
  for (std::size_t i = 0; i < count; ++i) logarithms += std::log(value(i));
  return std::exp(logarithms / static_cast<double>(count));
}

}  // namespace launchfit::detail::inline tuning
