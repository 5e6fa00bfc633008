#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "tuning/expression/datum.hpp"

namespace launchfit::detail::inline tuning {

/// A fault at a byte of an expression's text.
class ExpressionFault : public OperationFault {
 public:
  ExpressionFault(std::size_t at, const std::string& cause) : OperationFault(cause), offset(at) {}
  ExpressionFault(std::size_t at, const OperationFault& cause)
      : OperationFault(cause), offset(at) {}

  std::size_t offset;
};

struct Token {
  enum class Kind { Literal, Name, Symbol, End };

  Kind kind = Kind::End;  ///< Keywords are symbols.
  std::string_view text{};
  std::size_t offset = 0;
  Datum value{};
};

/// The last one is `End`. Throws ExpressionFault.
std::vector<Token> tokenize(std::string_view text);

/// An ASCII letter, digit or underscore.
bool is_word_letter(char letter);

/// A name in both C++ and Python.
bool is_identifier(std::string_view text);

}  // namespace launchfit::detail::inline tuning
