#include "tuning/expression/expression.hpp"

#include <spdlog/fmt/fmt.h>

#include <set>

#include "support/text.hpp"
#include "tuning/expression/parser.hpp"
#include "tuning/expression/tokens.hpp"

namespace launchfit::detail::inline tuning {
namespace {

class Evaluator {
 public:
  explicit Evaluator(const Bindings& bindings) : bindings_(bindings) {}

  /// Where the operation in progress stands.
  [[nodiscard]] std::size_t offset() const { return offset_; }

  Datum value_of(const SyntaxNode& node) {
    Datum value = compute(node);
    // Whatever is done with a list takes as long as it is.
    const auto* const list = std::get_if<List>(&value);
    steps_ += 1 + (list == nullptr ? 0 : (*list)->size());
    if (steps_ > max_evaluation_steps) {
      offset_ = node.offset;
      throw OperationFault(
          fmt::format("takes over the limit of {} steps; simplify it", max_evaluation_steps));
    }
    return value;
  }

 private:
  using Kind = SyntaxNode::Kind;

  Datum compute(const SyntaxNode& node) {
    const std::vector<SyntaxNode>& operands = node.operands;
    switch (node.kind) {
      case Kind::Literal: return node.value;
      case Kind::Name: return bindings_(node.slot);
      case Kind::Variable: return variables_[node.slot];
      case Kind::Not: return !is_true(value_of(operands[0]));
      case Kind::Arithmetic: return arithmetic(node);
      case Kind::Comparison: return comparison(node);
      case Kind::Logic: return logic(node);
      case Kind::Choice: return value_of(operands[is_true(value_of(operands[1])) ? 0 : 2]);
      case Kind::Sequence: return sequence(node);
      case Kind::Comprehension: return comprehension(node);
      case Kind::Subscript: return subscript(node);
      default: return call(node);
    }
  }

  Datum arithmetic(const SyntaxNode& node) {
    Datum left = value_of(node.operands[0]);
    for (std::size_t i = 0; i < node.links.size(); ++i) {
      const Datum right = value_of(node.operands[i + 1]);
      offset_ = node.links[i].offset;
      left = calculate(node.links[i].operation, left, right);
      if (const auto* const list = std::get_if<List>(&left)) steps_ += (*list)->size();
    }
    return left;
  }

  bool comparison(const SyntaxNode& node) {
    Datum left = value_of(node.operands[0]);
    for (std::size_t i = 0; i < node.links.size(); ++i) {
      Datum right = value_of(node.operands[i + 1]);
      offset_ = node.links[i].offset;
      if (!relates(node.links[i].operation, left, right)) return false;
      left = std::move(right);
    }
    return true;
  }

  /// The operand that settles it, as in Python.
  Datum logic(const SyntaxNode& node) {
    for (std::size_t i = 0; i < node.links.size(); ++i) {
      Datum value = value_of(node.operands[i]);
      if (is_true(value) == (node.links[i].operation == Operator::Or)) return value;
    }
    return value_of(node.operands.back());
  }

  Value item_of(const SyntaxNode& node) {
    const Datum item = value_of(node);
    offset_ = node.offset;
    return scalar_of(item);
  }

  List sequence(const SyntaxNode& node) {
    std::vector<Value> items;
    items.reserve(node.operands.size());
    for (const SyntaxNode& operand : node.operands) items.push_back(item_of(operand));
    return make_list(std::move(items));
  }

  List comprehension(const SyntaxNode& node) {
    const Datum list = value_of(node.operands[1]);
    offset_ = node.operands[1].offset;
    std::vector<Value> items;
    for (const Value& each : items_of(list)) {
      variables_.push_back(datum_of(each));
      if (node.operands.size() == 2 || is_true(value_of(node.operands[2])))
        items.push_back(item_of(node.operands[0]));
      variables_.pop_back();
    }
    return make_list(std::move(items));
  }

  Datum subscript(const SyntaxNode& node) {
    Datum list = value_of(node.operands[0]);
    // A parameter with one value reads as that value, also where it stands for its list.
    if (node.operands[0].kind == SyntaxNode::Kind::Name && !std::holds_alternative<List>(list) &&
        !std::holds_alternative<std::string>(list))
      list = make_list({scalar_of(list)});
    const Datum index = value_of(node.operands[1]);
    offset_ = node.offset;
    const std::int64_t count = std::ssize(items_of(list));
    const std::int64_t position = integer_of(index);
    if (position < -count || position >= count) {
      throw OperationFault(
          fmt::format("a list of {} has no item {}; count from 0", count, position));
    }
    return datum_of(items_of(list)[static_cast<std::size_t>((position + count) % count)]);
  }

  Datum call(const SyntaxNode& node) {
    std::vector<Datum> arguments;
    arguments.reserve(node.operands.size());
    for (const SyntaxNode& operand : node.operands) arguments.push_back(value_of(operand));
    offset_ = node.offset;
    return node.function->call(arguments);
  }

  const Bindings& bindings_;
  std::vector<Datum> variables_;
  std::size_t steps_ = 0;
  std::size_t offset_ = 0;
};

/// The message, and under it the text around the fault with a caret.
std::string pointed_at(const Located& source, const ExpressionFault& fault) {
  constexpr std::size_t reach = 50;
  const auto columns = [](std::string_view text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; });
  };
  const std::string_view text = source.text;
  const std::size_t start = fault.offset - std::min(fault.offset, reach);
  std::string shown{text.substr(start, 2 * reach)};
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("{}, column {}: {}\n  {}\n  {:>{}}", source.place,
                     columns(text.substr(0, fault.offset)) + 1, fault.what(), shown, '^',
                     columns(text.substr(start, fault.offset - start)) + 1);
}

void collect_names(const SyntaxNode& node, std::set<std::size_t>& slots) {
  if (node.kind == SyntaxNode::Kind::Name) slots.insert(node.slot);
  for (const SyntaxNode& operand : node.operands) collect_names(operand, slots);
}

}  // namespace

void Located::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place, cause));
}

Expression::Expression(Located source, std::span<const std::string> names)
    : source_(std::move(source)) {
  try {
    root_ = std::make_shared<const SyntaxNode>(parse_expression(source_.text, names));
  } catch (const ExpressionFault& fault) {
    throw InputError(pointed_at(source_, fault));
  }
}

Datum Expression::evaluate(const Bindings& bindings) const {
  Evaluator evaluator{bindings};
  try {
    return evaluator.value_of(*root_);
  } catch (const OperationFault& fault) {
    const std::string message = pointed_at(source_, {evaluator.offset(), fault});
    if (fault.is_division_by_zero) throw DivisionByZero(message);
    throw InputError(message);
  }
}

std::int64_t Expression::integer(const Bindings& bindings) const {
  const Datum value = evaluate(bindings);
  if (std::holds_alternative<List>(value))
    source_.refuse("gives a list where a number belongs; take an item, or its max()");
  if (const auto whole = scalar_of(value).try_as<std::int64_t>()) return *whole;
  source_.refuse(fmt::format("{} gives {}, and must give a whole number; divide with //",
                             in_quotes(source_.text), describe(value)));
}

std::vector<std::size_t> Expression::names_used() const {
  std::set<std::size_t> slots;
  collect_names(*root_, slots);
  return {slots.begin(), slots.end()};
}

std::string Expression::canonical() const {
  std::string text;
  for (const Token& token : tokenize(source_.text)) text.append(token.text).append(" ");
  return text;
}

}  // namespace launchfit::detail::inline tuning
