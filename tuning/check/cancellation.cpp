#include "tuning/check/cancellation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "tuning/check/inspection.hpp"
#include "tuning/problem/data_type.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int exponent_bias = 1023;

/// An element counts as cancelled below this share of its sensitivity. One that only passes an
/// input on, as a mask does, is well above it.
constexpr double most_left_of_cancelled = 0.2;

// How far another order moves a sum, in steps of its type at the size of its terms.
constexpr double roundings_of_few_terms = 4;
constexpr double roundings_of_many_terms = 128;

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
  if (type.bytes == sizeof(float)) return 1e-4;
  // Four steps of bfloat16, and one of FP8.
  return std::max(1e-2, (type.bytes == 1 ? 1 : 4) * epsilon_of(type));
}

double epsilon_of(const ElementType& type) {
  return std::ldexp(1, -elements_at(nullptr, type).fraction_bits());
}

void CancellationAllowance::add(const ElementEvidence& element) {
  const auto [expected, sensitivity, has_many_terms] = element;
  if (!std::isfinite(expected)) return;
  ++counts_[binade_of(expected)];
  if (expected < 0) ++negatives_[binade_of(expected)];
  if (sensitivity == 0) return;
  Peers& peers = peers_[binade_of(sensitivity)];
  ++peers.count;
  if (has_many_terms) ++peers.with_many_terms;
  if (std::abs(expected) >= most_left_of_cancelled * sensitivity) return;
  ++peers.cancelled;
  peers.left += std::abs(expected) / sensitivity;
}

/// Where nearly all of every element cancels, as in differences of large numbers, the tolerance
/// would be wider than the results. It then shrinks to match them, but not below what rounding
/// does.
void CancellationAllowance::allow_by_sensitivity() {
  for (Peers& peers : peers_) {
    if (peers.count == 0) continue;
    // All that do not cancel have one vote, so a mask has no more, whatever its share.
    const double others = peers.count > peers.cancelled ? 1 : 0;
    const double left =
        (peers.left / (most_left_of_cancelled / 2) + others) / (peers.cancelled + others);
    const double many = peers.with_many_terms / peers.count;
    const double rounding =
        std::lerp(roundings_of_few_terms, roundings_of_many_terms, many * many) * epsilon_;
    peers.allowance = std::min(tolerance_, std::max(tolerance_ * left, rounding));
  }
}

void CancellationAllowance::allow_by_spread() {
  const double share = std::min(tolerance_, roundings_of_many_terms * epsilon_);
  std::array<double, binades> at_most{};
  std::partial_sum(counts_.begin() + 1, counts_.end(), at_most.begin() + 1);
  for (std::size_t low = 1; low < binades; ++low) {
    for (std::size_t top = low + 1; counts_[low] > 0 && top < binades; ++top) {
      const bool has_both_signs = negatives_[top] > 0 && negatives_[top] < counts_[top];
      if (has_both_signs && is_tail_of(low, top, at_most))
        by_spread_[low] = std::ldexp(share, static_cast<int>(top) - exponent_bias);
    }
    // A sum seldom comes to exactly zero, so many zeros are a mask.
    const bool is_lowest = counts_[low] > 0 && at_most[low - 1] == 0;
    if (is_lowest && counts_[0] <= most_stragglers + epsilon_ * at_most.back())
      by_spread_[0] = by_spread_[low];
  }
}

void CancellationAllowance::finish() {
  allow_by_sensitivity();
  allow_by_spread();
}

double CancellationAllowance::of(const ElementEvidence& element) const {
  if (!std::isfinite(element.expected)) return 0;
  if (element.sensitivity == 0) return by_spread_[binade_of(element.expected)];
  return element.sensitivity * peers_[binade_of(element.sensitivity)].allowance;
}

}  // namespace launchfit::detail::inline tuning
