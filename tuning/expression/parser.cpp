#include "tuning/expression/parser.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>

#include "support/text.hpp"
#include "tuning/expression/tokens.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using Syntax = SyntaxNode::Kind;

/// From the loosest to the tightest.
enum Binding : int {
  Either,
  Both,
  Negation,
  Relation,
  BitsOr,
  BitsXor,
  BitsAnd,
  Shift,
  Sum,
  Term,
  Sign
};

struct Infix {
  std::string_view text;
  Operator operation;
  Binding binding;
};

constexpr auto infixes = std::to_array<Infix>({
    {"or", Operator::Or, Either},        {"and", Operator::And, Both},
    {"==", Operator::Equal, Relation},   {"!=", Operator::NotEqual, Relation},
    {"<", Operator::Less, Relation},     {"<=", Operator::LessOrEqual, Relation},
    {">", Operator::Greater, Relation},  {">=", Operator::GreaterOrEqual, Relation},
    {"in", Operator::In, Relation},      {"not", Operator::NotIn, Relation},
    {"|", Operator::BitOr, BitsOr},      {"^", Operator::BitXor, BitsXor},
    {"&", Operator::BitAnd, BitsAnd},    {"<<", Operator::ShiftLeft, Shift},
    {">>", Operator::ShiftRight, Shift}, {"+", Operator::Add, Sum},
    {"-", Operator::Subtract, Sum},      {"*", Operator::Multiply, Term},
    {"/", Operator::Divide, Term},       {"//", Operator::FloorDivide, Term},
    {"%", Operator::Modulo, Term},
});

template <typename... Operands>
SyntaxNode branch(Syntax kind, std::size_t offset, Operands... operands) {
  SyntaxNode node{kind, offset};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

SyntaxNode arithmetic(SyntaxNode left, SyntaxNode::Link link, SyntaxNode right) {
  SyntaxNode node = branch(Syntax::Arithmetic, link.offset, std::move(left), std::move(right));
  node.links.push_back(link);
  return node;
}

/// Recursive descent. Operators of one binding form one flat node, so only nesting adds depth.
class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokenize(text)) {}

  SyntaxNode whole() {
    SyntaxNode node = bare_sequence();
    if (peek().kind != Token::Kind::End) refuse("an operator, or nothing more");
    return node;
  }

 private:
  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }

  [[nodiscard]] bool is_at(std::string_view symbol) const {
    return peek().kind == Token::Kind::Symbol && peek().text == symbol;
  }

  bool accept(std::string_view symbol) {
    const bool is_there = is_at(symbol);
    if (is_there) ++next_;
    return is_there;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) refuse(in_quotes(symbol));
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    const std::string found = peek().kind == Token::Kind::End ? "the end" : in_quotes(peek().text);
    throw ExpressionFault(peek().offset, fmt::format("found {}; write {} here", found, wanted));
  }

  template <typename Parse>
  SyntaxNode nested(const Parse& parse) {
    if (++depth_ > max_expression_depth) {
      throw ExpressionFault(
          peek().offset,
          fmt::format("nested past the limit of {} levels; flatten it", max_expression_depth));
    }
    SyntaxNode node = parse();
    --depth_;
    return node;
  }

  /// Appends what follows the operands that `node` has, up to a closing bracket or the end.
  SyntaxNode with_more_items(SyntaxNode node) {
    while (accept(",") && !is_at(")") && !is_at("]") && peek().kind != Token::Kind::End)
      node.operands.push_back(choice());
    return node;
  }

  /// One value, or several with commas, which make a list.
  SyntaxNode bare_sequence() {
    const std::size_t offset = peek().offset;
    SyntaxNode first = choice();
    if (!is_at(",")) return first;
    return with_more_items(branch(Syntax::Sequence, offset, std::move(first)));
  }

  SyntaxNode choice() {
    return nested([&] {
      SyntaxNode value = chain(Either);
      const std::size_t offset = peek().offset;
      if (!accept("if")) return value;
      SyntaxNode condition = chain(Either);
      expect("else");
      return branch(Syntax::Choice, offset, std::move(value), std::move(condition), choice());
    });
  }

  [[nodiscard]] const Infix* infix_at(int binding) const {
    const auto* const found = std::ranges::find_if(
        infixes, [&](const Infix& infix) { return infix.binding == binding && is_at(infix.text); });
    return found == infixes.end() ? nullptr : found;
  }

  SyntaxNode chain(int binding) {
    const std::size_t offset = peek().offset;
    if (binding == Sign) return signed_power();
    if (binding == Negation && accept("not"))
      return branch(Syntax::Not, offset, nested([&] { return chain(Negation); }));
    SyntaxNode first = chain(binding + 1);
    if (infix_at(binding) == nullptr) return first;

    SyntaxNode node = branch(Syntax::Arithmetic, offset, std::move(first));
    if (binding <= Relation) node.kind = binding == Relation ? Syntax::Comparison : Syntax::Logic;
    while (const Infix* const infix = infix_at(binding)) {
      node.links.push_back({infix->operation, tokens_[next_++].offset});
      if (infix->operation == Operator::NotIn) expect("in");
      node.operands.push_back(chain(binding + 1));
    }
    return node;
  }

  /// `**` binds tighter than a sign on its left, and looser than one on its right.
  SyntaxNode signed_power() {
    const auto operand = [&] { return nested([&] { return signed_power(); }); };
    std::size_t offset = peek().offset;
    if (const std::int64_t sign = is_at("-") ? -1 : 1; accept("-") || accept("+"))
      return arithmetic({.value = sign}, {Operator::Multiply, offset}, operand());
    SyntaxNode base = atom();
    offset = peek().offset;
    if (accept("[")) {
      base = branch(Syntax::Subscript, offset, std::move(base), choice());
      expect("]");
      offset = peek().offset;
    }
    if (!accept("**")) return base;
    return arithmetic(std::move(base), {Operator::Power, offset}, operand());
  }

  SyntaxNode atom() {
    const Token& token = peek();
    if (accept("[")) return bracketed(token.offset);
    if (accept("(")) {
      SyntaxNode node = bare_sequence();
      expect(")");
      return node;
    }
    if (token.kind != Token::Kind::Literal && token.kind != Token::Kind::Name) refuse("a value");
    ++next_;
    if (token.kind == Token::Kind::Literal) return {.offset = token.offset, .value = token.value};
    if (accept("(")) return call(token);
    return {.kind = Syntax::Name, .offset = token.offset, .name = std::string{token.text}};
  }

  SyntaxNode bracketed(std::size_t offset) {
    SyntaxNode node{Syntax::Sequence, offset};
    if (accept("]")) return node;
    node.operands.push_back(choice());
    if (accept("for")) {
      if (peek().kind != Token::Kind::Name) refuse("a name");
      node.kind = Syntax::Comprehension;
      node.name = tokens_[next_++].text;
      expect("in");
      const auto clause = [&] { return chain(Either); };
      node.operands.push_back(nested(clause));
      if (accept("if")) node.operands.push_back(nested(clause));
    } else {
      node = with_more_items(std::move(node));
    }
    expect("]");
    return node;
  }

  SyntaxNode call(const Token& name) {
    const auto function = std::ranges::find(builtins(), name.text, &Builtin::name);
    if (function == builtins().end()) {
      std::vector<std::string> known;
      for (const Builtin& builtin : builtins()) known.emplace_back(builtin.name);
      throw ExpressionFault(name.offset, fmt::format("there is no function {}; use {}",
                                                     in_quotes(name.text), alternatives(known)));
    }
    SyntaxNode node = with_more_items(branch(Syntax::Call, name.offset, choice()));
    if (node.operands.size() > function->most_arguments) {
      throw ExpressionFault(name.offset,
                            fmt::format("{}() has {} arguments; give at most {}", name.text,
                                        node.operands.size(), function->most_arguments));
    }
    expect(")");
    node.function = &*function;
    return node;
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

/// A pass of its own, since a comprehension uses its variable before it names it.
void bind_names(SyntaxNode& node, std::span<const std::string> names,
                std::vector<std::string>& variables) {
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const bool sees_variable = node.kind == Syntax::Comprehension && i != 1;
    if (sees_variable) variables.push_back(node.name);
    bind_names(node.operands[i], names, variables);
    if (sees_variable) variables.pop_back();
  }
  if (node.kind != Syntax::Name) return;
  if (const auto inner = std::ranges::find(variables.rbegin(), variables.rend(), node.name);
      inner != variables.rend()) {
    node.kind = Syntax::Variable;
    node.slot = static_cast<std::size_t>(variables.rend() - inner - 1);
    return;
  }
  node.slot = static_cast<std::size_t>(std::ranges::find(names, node.name) - names.begin());
  if (node.slot < names.size()) return;
  const std::string remedy =
      names.empty() ? "if it is text, put it in single quotes"
                    : "the nearest is " + in_quotes(nearest_match(node.name, names).word);
  throw ExpressionFault(node.offset,
                        fmt::format("unknown name {}; {}", in_quotes(node.name), remedy));
}

}  // namespace

SyntaxNode parse_expression(std::string_view text, std::span<const std::string> names) {
  if (text.size() > max_expression_length) {
    throw ExpressionFault(
        max_expression_length,
        fmt::format("over the limit of {} characters; shorten it", max_expression_length));
  }
  SyntaxNode root = Parser{text}.whole();
  std::vector<std::string> variables;
  bind_names(root, names, variables);
  return root;
}

}  // namespace launchfit::detail::inline tuning
