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
};

/// Without a byte order mark. Throws InputError.
std::string read_source(const std::filesystem::path& file);

Includes find_includes(const std::filesystem::path& file, const std::string& text,
                       const std::vector<std::string>& folders);

}  // namespace launchfit::detail::inline tuning
