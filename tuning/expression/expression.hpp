#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tuning/expression/datum.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr std::size_t max_evaluation_steps = 2'000'000;

/// Text from a file, and how a message names where it stood.
struct Located {
  std::string text{};
  std::string place{};

  /// Throws InputError.
  [[noreturn]] void refuse(std::string_view cause) const;
};

class DivisionByZero : public InputError {
 public:
  using InputError::InputError;
};

/// Gives the value of the name at that position.
using Bindings = std::function<Datum(std::size_t)>;

struct SyntaxNode;

/// A piece of Python that can only calculate. Every fault is an InputError with the place and
/// column. Any number of threads may evaluate one at once.
class Expression {
 public:
  Expression(Located source, std::span<const std::string> names);

  [[nodiscard]] Datum evaluate(const Bindings& bindings) const;

  /// Takes a real number that is whole too, as `4096 / 32` is.
  [[nodiscard]] std::int64_t integer(const Bindings& bindings) const;

  /// The positions of the names that it reads, in rising order.
  [[nodiscard]] std::vector<std::size_t> names_used() const;

  [[nodiscard]] const Located& source() const { return source_; }

  /// Its text without the spacing, for fingerprints.
  [[nodiscard]] std::string canonical() const;

 private:
  Located source_;
  std::shared_ptr<const SyntaxNode> root_;
};

}  // namespace launchfit::detail::inline tuning
