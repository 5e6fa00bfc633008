#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace launchfit::detail {

std::string_view trimmed(std::string_view text);

/// Lower case, with each run of white space as one space and none at the ends. Ignores the locale.
std::string folded(std::string_view text);

/// The non-empty, trimmed pieces between separators.
std::vector<std::string> split(std::string_view text, char separator);

/// `text` in quotes for a message: control characters escaped, and cut short if very long.
std::string in_quotes(std::string_view text);

/// As `a, b or c`. `words` must not be empty.
std::string alternatives(std::span<const std::string> words);

struct NearestMatch {
  std::string_view word;
  std::size_t edits = 0;
};

/// The word that is fewest edits from `text`, ignoring case. `words` must not be empty.
NearestMatch nearest_match(std::string_view text, std::span<const std::string> words);

/// Throws InputError if a file of `bytes` is over the limit.
void check_file_size(const std::filesystem::path& file, std::uintmax_t bytes,
                     std::size_t max_mebibytes);

/// The bytes of a file or pipe. Throws InputError if it is unreadable or over `max_mebibytes`.
std::string read_file(const std::filesystem::path& file, std::size_t max_mebibytes);

}  // namespace launchfit::detail
