#include "tuning/expression/tokens.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <charconv>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr auto python_keywords =
    std::to_array<std::string_view>({"and", "or", "not", "in", "if", "else", "for"});
constexpr auto paired_symbols =
    std::to_array<std::string_view>({"**", "//", "<<", ">>", "<=", ">=", "==", "!="});
constexpr std::string_view single_symbols = "+-*/%&|^<>()[],";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_letter)};
}

Token word_token(std::string_view rest) {
  const std::string_view word = leading_word(rest);
  if (word == "True" || word == "true") return {Token::Kind::Literal, word, 0, true};
  if (word == "False" || word == "false") return {Token::Kind::Literal, word, 0, false};
  return {std::ranges::count(python_keywords, word) == 0 ? Token::Kind::Name : Token::Kind::Symbol,
          word};
}

Token number_token(std::string_view rest) {
  const bool is_hex = rest.starts_with("0x") || rest.starts_with("0X");
  const char* const first = rest.data() + (is_hex ? 2 : 0);
  const char* const last = rest.data() + rest.size();
  std::int64_t whole = 0;
  double real = 0;
  const auto as_whole = std::from_chars(first, last, whole, is_hex ? 16 : 10);
  const auto as_real = is_hex ? as_whole : std::from_chars(first, last, real);
  const bool is_real = as_real.ptr > as_whole.ptr;
  const auto [end, error] = is_real ? as_real : as_whole;
  if (error == std::errc::result_out_of_range)
    throw OperationFault("the number does not fit 64 bits; use a smaller one");
  // In C, 010 is 8, and Python refuses it.
  const bool looks_octal = !is_real && !is_hex && whole != 0 && rest.front() == '0';
  if (error != std::errc{} || looks_octal || whole < 0 || (end != last && is_word_letter(*end)))
    throw OperationFault("not a number; write it as 256, 0.5 or 1e-3");
  return {Token::Kind::Literal, rest.substr(0, static_cast<std::size_t>(end - rest.data())), 0,
          is_real ? Datum{real} : Datum{whole}};
}

Token text_token(std::string_view rest) {
  const std::size_t end = rest.find(rest.front(), 1);
  if (end == std::string_view::npos) throw OperationFault("the quote is never closed; close it");
  const std::string_view inside = rest.substr(1, end - 1);
  if (inside.size() > max_text_length) {
    throw OperationFault(
        fmt::format("the text is over the limit of {} characters; shorten it", max_text_length));
  }
  if (inside.find('\\') != std::string_view::npos)
    throw OperationFault("text has no backslash escapes here; use the other kind of quote");
  return {Token::Kind::Literal, rest.substr(0, end + 1), 0, std::string{inside}};
}

Token symbol_token(std::string_view rest) {
  const std::string_view pair = rest.substr(0, 2);
  if (std::ranges::count(paired_symbols, pair) != 0) return {Token::Kind::Symbol, pair};
  if (pair == "&&" || pair == "||" || rest.front() == '!')
    throw OperationFault("this is C; write and, or and not, as in Python");
  if (single_symbols.find(rest.front()) != std::string_view::npos)
    return {Token::Kind::Symbol, rest.substr(0, 1)};
  if (rest.front() == '=') throw OperationFault("a single = assigns; compare with ==");
  if (static_cast<unsigned char>(rest.front()) > 0x7f)
    throw OperationFault("a character outside ASCII, such as a curly quote or dash; retype it");
  throw OperationFault(in_quotes(rest.substr(0, 1)) +
                       " has no meaning in an expression; remove it");
}

Token first_token(std::string_view rest) {
  const char first = rest.front();
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1])))
    return number_token(rest);
  if (first == '"' || first == '\'') return text_token(rest);
  return is_word_letter(first) ? word_token(rest) : symbol_token(rest);
}

}  // namespace

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && leading_word(text) == text &&
         word_token(text).kind == Token::Kind::Name;
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  std::size_t offset = 0;
  while ((offset = text.find_first_not_of(" \t\r\n", offset)) != std::string_view::npos) {
    try {
      tokens.push_back(first_token(text.substr(offset)));
    } catch (const OperationFault& fault) {
      throw ExpressionFault(offset, fault);
    }
    tokens.back().offset = offset;
    offset += tokens.back().text.size();
  }
  tokens.push_back({.offset = text.size()});
  return tokens;
}

}  // namespace launchfit::detail::inline tuning
