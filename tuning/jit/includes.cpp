#include "tuning/jit/includes.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include <launchfit/errors.hpp>
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t max_source_mebibytes = 16;

class IncludeFinder {
 public:
  using Path = std::filesystem::path;

  explicit IncludeFinder(const std::vector<std::string>& folders)
      : folders_(folders.begin(), folders.end()) {}

  Includes find(const Path& file, const std::string& text) && {
    scan(file, text);
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const Path& header = waiting_.front();
      found_.headers.push_back({header.string(), digest_of_file(header)});
      scan(header, read_file(header, max_source_mebibytes));
    }
    return std::move(found_);
  }

 private:
  void scan(const Path& file, const std::string& text) {
    found_.all_text += text;
    std::vector<Path> folders{file.parent_path()};
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    for (const std::string& line : split(text, '\n')) {
      const std::size_t hash = line.find('#');
      if (hash == std::string::npos) continue;
      const std::string_view directive = trimmed(std::string_view{line}.substr(hash + 1));
      if (!directive.starts_with("include")) continue;
      const std::string_view operand =
          trimmed(directive.substr(std::string_view{"include"}.size()));
      if (operand.starts_with('"') || operand.starts_with('<')) {
        follow(std::string{operand.substr(1, operand.find_first_of("\">", 1) - 1)}, folders,
               operand.starts_with('"'));
      } else if (hash == 0) {
        found_.is_uncertain = true;
        for (const Path& folder : folders) take_headers_in(folder);
      }
    }
  }

  /// A name in angle brackets is not looked for beside the file that includes it.
  void follow(const std::string& name, std::span<const Path> folders, bool is_quoted) {
    for (const Path& folder : folders.subspan(is_quoted ? 0 : 1)) {
      if (take(folder / name)) return;
    }
    if (std::ranges::count(found_.foreign, name) == 0) found_.foreign.push_back(name);
  }

  void take_headers_in(const Path& folder) {
    const std::set<Path> extensions{".h", ".hh", ".hpp", ".cuh", ".inc", ".inl"};
    std::error_code unreadable;
    const std::set<Path> files{std::filesystem::directory_iterator{folder, unreadable}, {}};
    for (const Path& file : files) {
      if (extensions.contains(file.extension())) take(file);
    }
  }

  bool take(const Path& file) {
    std::error_code missing;
    if (!std::filesystem::is_regular_file(file, missing)) return false;
    if (seen_.insert(std::filesystem::canonical(file, missing)).second) waiting_.push_back(file);
    return true;
  }

  std::vector<Path> folders_;
  std::deque<Path> waiting_;
  std::set<Path> seen_;
  Includes found_;
};

}  // namespace

std::string read_source(const std::filesystem::path& file) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string text = read_file(file, max_source_mebibytes);
  if (text.find('\0') != std::string::npos)
    throw InputError(file.string() + ": holds a zero byte; save it as UTF-8 text");
  return text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

Includes find_includes(const std::filesystem::path& file, const std::string& text,
                       const std::vector<std::string>& folders) {
  return IncludeFinder{folders}.find(file, text);
}

}  // namespace launchfit::detail::inline tuning
