#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include <launchfit/parameters.hpp>

// The values of expressions, and Python's operators on them.

namespace launchfit::detail::inline tuning {

inline constexpr std::size_t max_list_items = 100'000;
inline constexpr std::size_t max_text_length = 250;

/// Lists do not nest.
using List = std::shared_ptr<const std::vector<Value>>;
using Datum = std::variant<bool, std::int64_t, double, std::string, List>;

/// Where Python would raise. The evaluator adds the place.
class OperationFault : public std::runtime_error {
 public:
  explicit OperationFault(const std::string& cause, bool divides_by_zero = false)
      : std::runtime_error(cause), is_division_by_zero(divides_by_zero) {}

  bool is_division_by_zero;
};

enum class Operator {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitXor,
  BitOr,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  In,
  NotIn,
  And,
  Or,
};

Datum datum_of(const Value& value);
bool is_true(const Datum& datum);

/// For messages, as `the text "fast"`.
std::string describe(const Datum& datum);

// These throw OperationFault.
Value scalar_of(const Datum& datum);
List make_list(std::vector<Value> items);
const std::vector<Value>& items_of(const Datum& datum);
std::int64_t integer_of(const Datum& datum);
double real_of(const Datum& datum);

/// From `Add` to `BitOr`.
Datum calculate(Operator operation, const Datum& left, const Datum& right);

/// From `Equal` to `NotIn`.
bool relates(Operator relation, const Datum& left, const Datum& right);

}  // namespace launchfit::detail::inline tuning
