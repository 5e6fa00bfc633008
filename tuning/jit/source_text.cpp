#include "tuning/jit/source_text.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"
#include "tuning/expression/tokens.hpp"

namespace launchfit::detail::inline tuning {

namespace {

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

/// One that is not closed, as in `#error don't`, ends with its line.
std::size_t quoted_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n')
    at += text[at] == '\\' ? 2U : 1U;
  return std::min(at < text.size() && text[at] == text[0] ? at + 1 : at, text.size());
}

/// Of the word, number, literal or single sign that `text` starts with.
std::size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  const bool is_number = text[0] >= '0' && text[0] <= '9';
  std::size_t length = 0;
  while (length < text.size() &&
         (is_word_letter(text[length]) || (is_number && text[length] == '\'')))
    ++length;
  if (length == 0) return 1;
  constexpr std::size_t longest_raw_prefix = 3;
  if (length > longest_raw_prefix || !text.substr(length - 1).starts_with("R\"")) return length;
  const std::size_t open = std::min(text.find('(', length), text.size());
  return length_through(text, ")" + std::string{text.substr(length + 1, open - length - 1)} + '"',
                        open);
}

}  // namespace

std::string code_of_source(std::string_view text) {
  const std::string joined =
      with_replaced(with_replaced(std::string{text}, "\r\n", "\n"), "\\\n", "");
  std::string code;
  bool has_gap = false;
  for (std::string_view rest = joined; !rest.empty();) {
    const bool is_line_start = code.empty() || code.back() == '\n';
    std::size_t length = 1;
    if (rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      length = length_through(rest, "*/", 2);
      has_gap = true;
    } else if (rest[0] == '\n') {
      if (!is_line_start) code += '\n';
    } else if (rest[0] == ' ' || rest[0] == '\t') {
      has_gap = true;
    } else {
      length = token_length(rest);
      if (std::exchange(has_gap, false) && !is_line_start) code += ' ';
      code += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  if (code.ends_with('\n')) code.pop_back();
  return code;
}

}  // namespace launchfit::detail::inline tuning
