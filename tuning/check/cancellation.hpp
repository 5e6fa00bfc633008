#pragma once

#include <array>
#include <cstddef>

#include <launchfit/checks.hpp>

// How far rounding may move an element that is small only because its terms cancel. No rule here
// goes by the size of other elements alone, which a sentinel or a mask would inflate.

namespace launchfit::detail::inline tuning {

/// The share of its own size by which an element may differ. Integers must be exact.
double default_tolerance(const ElementType& type);

/// The distance from 1 to the next number of a real type.
double epsilon_of(const ElementType& type);

/// Gives each element of one output an absolute tolerance.
///
/// An element's *sensitivity* is how far it moves for a relative change of the kernel's inputs,
/// over that change. For a sum, that is about the size of its terms. It is 0 where it is unknown.
class CancellationAllowance {
 public:
  explicit CancellationAllowance(const ElementType& type)
      : tolerance_(default_tolerance(type)), epsilon_(epsilon_of(type)) {}

  /// Give it every element, and then call `finish`.
  void add(double expected, double sensitivity);
  void finish();

  [[nodiscard]] double of(double expected, double sensitivity) const;

 private:
  /// One for each exponent of a finite double. The first is for zeros.
  static constexpr std::size_t binades = 2047;

  double tolerance_;
  double epsilon_;
  std::array<double, binades> counts_{};
  double cancelled_ = 0;    ///< How many elements are far smaller than their sensitivity,
  double left_shares_ = 0;  ///< and the sum of their sizes over it.
  double per_sensitivity_ = 0;
  std::array<double, binades> by_binade_{};
};

}  // namespace launchfit::detail::inline tuning
