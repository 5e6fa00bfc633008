#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace launchfit::detail::inline support {

std::string_view trimmed(std::string_view text);

/// Lower case, with each run of white space as one space and none at the ends. Ignores the locale.
std::string folded(std::string_view text);

/// The non-empty, trimmed pieces between separators.
std::vector<std::string> split(std::string_view text, char separator);

/// `text` in quotes for a message: control characters escaped, and cut short if very long.
std::string in_quotes(std::string_view text);

/// With every `from` turned into `to`. `from` must not be empty.
std::string with_replaced(std::string text, std::string_view from, std::string_view to);

/// As `a, b or c`. `words` must not be empty.
std::string alternatives(std::span<const std::string> words);

struct NearestMatch {
  std::string_view word;
  std::size_t edits = 0;
};

/// The word that is fewest edits from `text`, ignoring case. `words` must not be empty.
NearestMatch nearest_match(std::string_view text, std::span<const std::string> words);

/// As `87.3 us` or `1.52 ms`.
std::string time_text(double microseconds);

/// 16 hexadecimal digits that are the same on every machine and in every release. Stored files
/// depend on them.
std::string stable_hash(std::string_view text);

}  // namespace launchfit::detail::inline support
