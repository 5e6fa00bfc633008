#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuning/jit/compile_job.hpp"

namespace launchfit::detail::inline tuning {

/// What a source may include. NVRTC does not tell, so this follows every `#include`, whatever
/// `#if` it is under.
struct Includes {
  std::vector<HeaderState> headers{};
  std::vector<std::string> foreign{};
  std::string all_text{};  ///< Of the source and its headers.
  /// A macro names a header. Then `headers` has those in the folders too, and may still miss it.
  bool is_uncertain = false;
  /// Each header by its whole path, with no byte order mark, and with `cleaned_source`'s change.
  /// Empty unless one has such a mark, which NVRTC does not take.
  std::map<std::string, std::string> cleaned_headers{};
  std::string cleaned_source{};  ///< It includes its headers by their whole paths.
};

/// Without a byte order mark. Throws InputError.
std::string read_source(const std::filesystem::path& file);

/// Whether `find_includes` reads each file as it is, or as `code_of_source` gives it.
enum class Comments { Kept, Removed };

Includes find_includes(const std::filesystem::path& file, const std::string& text,
                       const std::vector<std::string>& folders, Comments comments = Comments::Kept);

/// The job, with what was found for its text.
CompileJob job_with(CompileJob job, const Includes& includes);

}  // namespace launchfit::detail::inline tuning
