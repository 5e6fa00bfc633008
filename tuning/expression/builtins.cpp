#include "tuning/expression/builtins.hpp"

#include <array>
#include <cmath>

namespace launchfit::detail::inline tuning {
namespace {

using Operands = std::span<const Datum>;

Datum call_range(Operands arguments) {
  std::int64_t next = arguments.size() == 1 ? 0 : integer_of(arguments[0]);
  const std::int64_t end = integer_of(arguments[arguments.size() == 1 ? 0 : 1]);
  const std::int64_t step = arguments.size() == 3 ? integer_of(arguments[2]) : 1;
  if (step == 0) throw OperationFault("range() has a step of 0; give another");
  std::vector<Value> items;
  while ((step > 0 ? next < end : next > end) && items.size() <= max_list_items) {
    items.emplace_back(next);
    if (__builtin_add_overflow(next, step, &next)) break;
  }
  return make_list(std::move(items));
}

/// One number stands for a list of it, since a parameter with one value reads as that value.
template <Operator Beats>
Datum call_extreme(Operands arguments) {
  std::vector<Datum> items{arguments.begin(), arguments.end()};
  if (arguments.size() == 1 && std::holds_alternative<List>(arguments[0])) {
    items.clear();
    for (const Value& item : items_of(arguments[0])) items.push_back(datum_of(item));
  }
  if (items.empty()) throw OperationFault("the list is empty; give it an item");
  return *std::ranges::min_element(
      items, [](const Datum& a, const Datum& b) { return relates(Beats, a, b); });
}

Datum call_list(Operands arguments) { return make_list(items_of(arguments[0])); }

Datum call_len(Operands arguments) { return std::int64_t{std::ssize(items_of(arguments[0]))}; }

Datum call_abs(Operands arguments) {
  const std::int64_t sign = real_of(arguments[0]) < 0 ? -1 : 1;
  return calculate(Operator::Multiply, sign, arguments[0]);
}

Datum call_int(Operands arguments) {
  const double number = real_of(arguments[0]);
  if (!std::holds_alternative<double>(arguments[0])) return integer_of(arguments[0]);
  if (const auto whole = Value{std::trunc(number)}.try_as<std::int64_t>()) return *whole;
  throw OperationFault("the number does not fit 64 bits; use a smaller one");
}

Datum call_float(Operands arguments) { return real_of(arguments[0]); }

constexpr std::array builtin_table{
    Builtin{"range", 3, call_range},
    Builtin{"list", 1, call_list},
    Builtin{"len", 1, call_len},
    Builtin{"min", max_list_items, call_extreme<Operator::Less>},
    Builtin{"max", max_list_items, call_extreme<Operator::Greater>},
    Builtin{"abs", 1, call_abs},
    Builtin{"int", 1, call_int},
    Builtin{"float", 1, call_float},
};

}  // namespace

std::span<const Builtin> builtins() { return builtin_table; }

}  // namespace launchfit::detail::inline tuning
