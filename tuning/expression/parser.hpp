#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuning/expression/builtins.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr std::size_t max_expression_length = 10'000;
inline constexpr int max_expression_depth = 50;

struct SyntaxNode {
  enum class Kind {
    Literal,
    Name,
    Variable,  ///< Of a comprehension.
    Not,
    Arithmetic,  ///< This and the next two apply `links` from left to right.
    Comparison,
    Logic,
    Choice,  ///< Value, condition, other value.
    Sequence,
    Comprehension,  ///< Item, list, and perhaps a filter.
    Subscript,
    Call,
  };

  /// What stands between two operands.
  struct Link {
    Operator operation;
    std::size_t offset;
  };

  Kind kind = Kind::Literal;
  std::size_t offset = 0;
  std::vector<SyntaxNode> operands{};
  std::vector<Link> links{};
  Datum value{};
  std::string name{};
  std::size_t slot = 0;  ///< A name's place among the names, or a variable's depth.
  const Builtin* function = nullptr;
};

/// Throws ExpressionFault, also for a name that is not among `names`.
SyntaxNode parse_expression(std::string_view text, std::span<const std::string> names);

}  // namespace launchfit::detail::inline tuning
