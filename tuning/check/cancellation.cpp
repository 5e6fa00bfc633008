#include "tuning/check/cancellation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "tuning/check/inspection.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int exponent_bias = 1023;

/// An element counts as cancelled below this share of its sensitivity. One that only passes an
/// input on, as a mask does, is well above it.
constexpr double most_left_of_cancelled = 0.2;

// What a population of sums that cancel by chance must look like.
constexpr double fewest_in_population = 64;
constexpr double most_stragglers = 3;
constexpr double leeway_in_count = 4;
constexpr double least_chance = 1e-4;

std::size_t binade_of(double value) { return inspection::coarse_of(std::abs(value)) >> 4U; }

/// Sums that cancel by chance are spread evenly round zero, so half as many lie below each lower
/// power of two. A mask leaves a gap below it, and data of a wide range has too many small values.
/// `at_most[b]` counts the elements in binade `b` and below.
bool is_tail_of(std::size_t low, std::size_t top, std::span<const double> at_most) {
  double expected = at_most[top];
  if (expected < fewest_in_population) return false;
  for (std::size_t binade = top; binade-- > low;) {
    expected /= 2;
    if (expected < least_chance || at_most[binade] > leeway_in_count * expected + most_stragglers ||
        at_most[binade] < expected / leeway_in_count - most_stragglers)
      return false;
  }
  return true;
}

}  // namespace

double default_tolerance(const ElementType& type) {
  if (type.kind != ElementType::Kind::Real) return 0;
  if (type.bytes == sizeof(double)) return 1e-9;
  return type.bytes == sizeof(float) ? 1e-4 : 1e-2;
}

double epsilon_of(const ElementType& type) {
  return std::ldexp(1, -inspection::fraction_bits(static_cast<int>(type.bytes)));
}

void CancellationAllowance::add(double expected, double sensitivity) {
  if (!std::isfinite(expected)) return;
  ++counts_[binade_of(expected)];
  if (expected == 0 || std::abs(expected) >= most_left_of_cancelled * sensitivity) return;
  ++cancelled_;
  left_shares_ += std::abs(expected) / sensitivity;
}

void CancellationAllowance::finish() {
  // Where nearly all of every element cancels, as in differences of large numbers, the tolerance
  // would be wider than the results. It shrinks to match them, but not below the inputs' rounding.
  const double left =
      cancelled_ == 0 ? 1 : left_shares_ / cancelled_ / (most_left_of_cancelled / 2);
  per_sensitivity_ = std::max(tolerance_ * std::min(left, 1.0), 4 * epsilon_);

  std::array<double, binades> at_most{};
  std::partial_sum(counts_.begin() + 1, counts_.end(), at_most.begin() + 1);
  for (std::size_t low = 1; low < binades; ++low) {
    for (std::size_t top = low + 1; counts_[low] > 0 && top < binades; ++top) {
      if (counts_[top] > 0 && is_tail_of(low, top, at_most))
        by_binade_[low] = std::ldexp(tolerance_, static_cast<int>(top) - exponent_bias);
    }
    // A sum seldom comes to exactly zero, so many zeros are a mask.
    const bool is_lowest = counts_[low] > 0 && at_most[low - 1] == 0;
    if (is_lowest && counts_[0] <= most_stragglers + epsilon_ * at_most.back())
      by_binade_[0] = by_binade_[low];
  }
}

double CancellationAllowance::of(double expected, double sensitivity) const {
  if (!std::isfinite(expected)) return 0;
  return sensitivity > 0 ? per_sensitivity_ * sensitivity : by_binade_[binade_of(expected)];
}

}  // namespace launchfit::detail::inline tuning
