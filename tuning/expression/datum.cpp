#include "tuning/expression/datum.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <compare>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using Integer = std::int64_t;

bool is_integer(const Datum& datum) {
  return std::holds_alternative<Integer>(datum) || std::holds_alternative<bool>(datum);
}

bool is_number(const Datum& datum) {
  return is_integer(datum) || std::holds_alternative<double>(datum);
}

[[noreturn]] void refuse_overflow() {
  throw OperationFault("the result is over the limit of 64 bits; use smaller numbers");
}

[[noreturn]] void refuse_zero_divisor() {
  throw OperationFault("divides by zero; rule that out", /*divides_by_zero=*/true);
}

Integer product(Integer left, Integer right) {
  Integer result = 0;
  if (__builtin_mul_overflow(left, right, &result)) refuse_overflow();
  return result;
}

Integer whole_power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = product(result, base);
    if (exponent > 1) base = product(base, base);
  }
  return result;
}

double real_power(double base, double exponent) {
  if (base == 0 && exponent < 0) refuse_zero_divisor();
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
  throw OperationFault("the power is not a finite real number; change its base or exponent");
}

/// The quotient rounds down, so the remainder has the divisor's sign.
Integer divide_whole(Operator operation, Integer left, Integer right) {
  if (right == 0) refuse_zero_divisor();
  if (right == -1) return operation == Operator::Modulo ? 0 : product(left, -1);
  const Integer rest = left % right;
  const bool was_rounded_up = rest != 0 && (rest < 0) != (right < 0);
  if (operation == Operator::Modulo) return was_rounded_up ? rest + right : rest;
  return left / right - (was_rounded_up ? 1 : 0);
}

/// The quotient follows from the exact remainder: `1 // 0.1` is 9, though `1 / 0.1` is 10.
double divide_real(Operator operation, double left, double right) {
  if (right == 0) refuse_zero_divisor();
  if (operation == Operator::Divide) return left / right;
  const double rest = std::fmod(left, right);
  const bool was_rounded_up = rest != 0 && (rest < 0) != (right < 0);
  if (operation == Operator::Modulo) return was_rounded_up ? rest + right : rest;
  return std::round((left - rest) / right) - (was_rounded_up ? 1 : 0);
}

Integer shifted(Operator operation, Integer left, Integer places) {
  if (places < 0) throw OperationFault("shifts by a negative count; rule that out");
  if (operation == Operator::ShiftRight) return left >> std::min<Integer>(places, 63);
  for (; left != 0 && places > 0; --places) left = product(left, 2);
  return left;
}

Datum calculate_whole(Operator operation, Integer left, Integer right) {
  Integer result = 0;
  switch (operation) {
    case Operator::Add:
      if (__builtin_add_overflow(left, right, &result)) refuse_overflow();
      return result;
    case Operator::Subtract:
      if (__builtin_sub_overflow(left, right, &result)) refuse_overflow();
      return result;
    case Operator::Multiply: return product(left, right);
    case Operator::Power: return whole_power(left, right);
    case Operator::BitAnd: return left & right;
    case Operator::BitXor: return left ^ right;
    case Operator::BitOr: return left | right;
    case Operator::ShiftLeft:
    case Operator::ShiftRight: return shifted(operation, left, right);
    default: return divide_whole(operation, left, right);
  }
}

double calculate_real(Operator operation, double left, double right) {
  switch (operation) {
    case Operator::Add: return left + right;
    case Operator::Subtract: return left - right;
    case Operator::Multiply: return left * right;
    case Operator::Power: return real_power(left, right);
    default: return divide_real(operation, left, right);
  }
}

/// Holds any integer and any double exactly.
long double widened(const Datum& number) {
  if (is_integer(number)) return static_cast<long double>(integer_of(number));
  return real_of(number);
}

std::partial_ordering order_of(const Datum& left, const Datum& right) {
  if (is_number(left) && is_number(right)) return widened(left) <=> widened(right);
  const auto* const left_text = std::get_if<std::string>(&left);
  const auto* const right_text = std::get_if<std::string>(&right);
  if (left_text != nullptr && right_text != nullptr) return *left_text <=> *right_text;
  throw OperationFault(fmt::format("cannot order {} and {}; compare two numbers or two texts",
                                   describe(left), describe(right)));
}

bool are_equal(const Datum& left, const Datum& right) {
  if (is_number(left) && is_number(right)) return widened(left) == widened(right);
  if (std::holds_alternative<List>(left) && std::holds_alternative<List>(right))
    return items_of(left) == items_of(right);
  return left == right;
}

bool is_among(const Datum& item, const Datum& list) {
  return std::ranges::count(items_of(list), scalar_of(item)) != 0;
}

}  // namespace

Datum datum_of(const Value& value) {
  return std::visit([](const auto& held) { return Datum{held}; }, value.held());
}

bool is_true(const Datum& datum) {
  if (is_integer(datum)) return integer_of(datum) != 0;
  if (const auto* const text = std::get_if<std::string>(&datum)) return !text->empty();
  return is_number(datum) ? real_of(datum) != 0 : !items_of(datum).empty();
}

std::string describe(const Datum& datum) {
  if (std::holds_alternative<List>(datum)) return "a list";
  const std::string text = scalar_of(datum).text();
  if (std::holds_alternative<double>(datum)) return "the real number " + text;
  return is_number(datum) ? text : "the text " + in_quotes(text);
}

Value scalar_of(const Datum& datum) {
  return std::visit(
      []<typename Held>(const Held& held) -> Value {
        if constexpr (std::is_same_v<Held, List>) {
          throw OperationFault("has a list where one value belongs; take an item, or its max()");
        } else {
          return held;
        }
      },
      datum);
}

List make_list(std::vector<Value> items) {
  if (items.size() > max_list_items) {
    throw OperationFault(
        fmt::format("the list is over the limit of {} items; shorten it", max_list_items));
  }
  return std::make_shared<const std::vector<Value>>(std::move(items));
}

const std::vector<Value>& items_of(const Datum& datum) {
  if (const auto* const list = std::get_if<List>(&datum)) return **list;
  throw OperationFault(fmt::format("needs a list, and has {}; use brackets", describe(datum)));
}

std::int64_t integer_of(const Datum& datum) {
  if (const auto* const number = std::get_if<Integer>(&datum)) return *number;
  if (const auto* const flag = std::get_if<bool>(&datum)) return *flag ? 1 : 0;
  throw OperationFault(
      fmt::format("needs an integer, and has {}; use // or int()", describe(datum)));
}

double real_of(const Datum& datum) {
  if (const auto* const number = std::get_if<double>(&datum)) return *number;
  if (is_integer(datum)) return static_cast<double>(integer_of(datum));
  throw OperationFault(fmt::format("needs a number, and has {}; change that", describe(datum)));
}

Datum calculate(Operator operation, const Datum& left, const Datum& right) {
  if (operation == Operator::Add && std::holds_alternative<List>(left)) {
    std::vector<Value> items = items_of(left);
    items.insert(items.end(), items_of(right).begin(), items_of(right).end());
    return make_list(std::move(items));
  }
  const bool stays_whole = is_integer(left) && is_integer(right) && operation != Operator::Divide &&
                           (operation != Operator::Power || integer_of(right) >= 0);
  if (stays_whole || operation >= Operator::ShiftLeft)
    return calculate_whole(operation, integer_of(left), integer_of(right));
  return calculate_real(operation, real_of(left), real_of(right));
}

bool relates(Operator relation, const Datum& left, const Datum& right) {
  switch (relation) {
    case Operator::Equal: return are_equal(left, right);
    case Operator::NotEqual: return !are_equal(left, right);
    case Operator::In: return is_among(left, right);
    case Operator::NotIn: return !is_among(left, right);
    case Operator::Less: return std::is_lt(order_of(left, right));
    case Operator::LessOrEqual: return std::is_lteq(order_of(left, right));
    case Operator::Greater: return std::is_gt(order_of(left, right));
    default: return std::is_gteq(order_of(left, right));
  }
}

}  // namespace launchfit::detail::inline tuning
