#include "tuning/jit/includes.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <sstream>

#include <launchfit/errors.hpp>
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/source_text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t max_source_mebibytes = 16;

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

class IncludeFinder {
 public:
  using Path = std::filesystem::path;

  IncludeFinder(const std::vector<std::string>& folders, Comments comments)
      : folders_(folders.begin(), folders.end()), comments_(comments) {}

  Includes find(const Path& file, const std::string& text) && {
    found_.cleaned_source = scan(file, as_wanted(text));
    bool has_mark = false;
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const Path& header = waiting_.front();
      std::string content = read_file(header, max_source_mebibytes);
      if (content.starts_with(byte_order_mark)) {
        content.erase(0, byte_order_mark.size());
        has_mark = true;
      }
      content = as_wanted(content);
      found_.headers.push_back({header.string(), comments_ == Comments::Kept
                                                     ? digest_of_file(header)
                                                     : digest_of(content)});
      found_.cleaned_headers[std::filesystem::canonical(header)] = scan(header, content);
    }
    if (!has_mark) found_.cleaned_headers.clear();
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string as_wanted(const std::string& text) const {
    return comments_ == Comments::Kept ? text : code_of_source(text);
  }

  /// Gives the text with whole paths in its includes.
  std::string scan(const Path& file, const std::string& text) {
    found_.all_text += text + "\n";
    std::vector<Path> folders{file.parent_path()};
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    std::string cleaned;
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line); cleaned += line + "\n") {
      const std::size_t hash = line.find('#');
      if (hash == std::string::npos) continue;
      const std::string_view directive = trimmed(std::string_view{line}.substr(hash + 1));
      if (!directive.starts_with("include")) continue;
      const std::string_view operand =
          trimmed(directive.substr(std::string_view{"include"}.size()));
      if (operand.starts_with('"') || operand.starts_with('<')) {
        const std::string name{operand.substr(1, operand.find_first_of("\">", 1) - 1)};
        if (const auto header = follow(name, folders, operand.starts_with('"'))) {
          line.replace(static_cast<std::size_t>(operand.data() - line.data()), name.size() + 2,
                       '"' + header->string() + '"');
        }
      } else if (trimmed(line).starts_with('#')) {
        found_.is_uncertain = true;
        for (const Path& folder : folders) take_headers_in(folder);
      }
    }
    return cleaned;
  }

  /// A name in angle brackets is not looked for beside the file that includes it.
  std::optional<Path> follow(const std::string& name, std::span<const Path> folders,
                             bool is_quoted) {
    for (const Path& folder : folders.subspan(is_quoted ? 0 : 1)) {
      if (take(folder / name)) return std::filesystem::canonical(folder / name);
    }
    if (std::ranges::count(found_.foreign, name) == 0) found_.foreign.push_back(name);
    return std::nullopt;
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
  Comments comments_;
  std::deque<Path> waiting_;
  std::set<Path> seen_;
  Includes found_;
};

}  // namespace

std::string read_source(const std::filesystem::path& file) {
  std::string text = read_file(file, max_source_mebibytes);
  if (text.find('\0') != std::string::npos)
    throw InputError(file.string() + ": holds a zero byte; save it as UTF-8 text");
  return text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

Includes find_includes(const std::filesystem::path& file, const std::string& text,
                       const std::vector<std::string>& folders, Comments comments) {
  return IncludeFinder{folders, comments}.find(file, text);
}

CompileJob job_with(CompileJob job, const Includes& includes) {
  job.headers = includes.headers;
  job.is_cacheable = !includes.is_uncertain;
  if (job.compiler == CompilerKind::Nvrtc && !includes.cleaned_headers.empty()) {
    job.text = includes.cleaned_source;
    job.cleaned_headers = includes.cleaned_headers;
  }
  // For nvcc, a wrapper would make a header seem to be there.
  const std::string code = with_replaced(includes.all_text, " ", "");
  std::ranges::copy_if(includes.foreign, std::back_inserter(job.foreign_headers),
                       [&](const std::string& name) {
                         return job.compiler == CompilerKind::Nvrtc ||
                                (code.find("__has_include(<" + name) == std::string::npos &&
                                 code.find("__has_include(\"" + name) == std::string::npos);
                       });
  return job;
}

}  // namespace launchfit::detail::inline tuning
