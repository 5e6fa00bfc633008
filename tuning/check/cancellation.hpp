#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <launchfit/checks.hpp>

// How far rounding may move an element that is small only because its terms cancel. No rule here
// goes by the size of other elements alone, which a sentinel or a mask would inflate.

namespace launchfit::detail::inline tuning {

/// The share of its own size by which an element may differ. Integers must be exact.
double default_tolerance(const ElementType& type);

/// The distance from 1 to the next number of a real type.
double epsilon_of(const ElementType& type);

/// What is known of one element of an output.
struct ElementEvidence {
  double expected = 0;
  /// How far it moves for a relative change of the kernel's inputs, over that change. For a sum,
  /// that is about the size of its terms. It is 0 where it is unknown.
  double sensitivity = 0;
  bool has_many_terms = false;  ///< It moved when only a few inputs did.
};

/// Gives each element of one output an absolute tolerance.
class CancellationAllowance {
 public:
  explicit CancellationAllowance(const ElementType& type)
      : tolerance_(default_tolerance(type)), epsilon_(epsilon_of(type)) {}

  /// Give it every element, and then call `finish`.
  void add(const ElementEvidence& element);
  void finish();

  [[nodiscard]] double of(const ElementEvidence& element) const;

 private:
  /// One for each exponent of a double. The first is for zeros.
  static constexpr std::size_t binades = 2048;

  /// The elements whose sensitivity lies in one binade.
  struct Peers {
    double count = 0;
    double with_many_terms = 0;
    double cancelled = 0;  ///< How many are far smaller than their sensitivity,
    double left = 0;       ///< and the sum of their sizes over it.
    double allowance = 0;  ///< Over the sensitivity.
  };

  void allow_by_sensitivity();
  void allow_by_spread();

  double tolerance_;
  double epsilon_;
  std::vector<Peers> peers_ = std::vector<Peers>(binades);
  // By the binade of the expected value.
  std::array<double, binades> counts_{};
  std::array<double, binades> negatives_{};
  std::array<double, binades> by_spread_{};
};

}  // namespace launchfit::detail::inline tuning
