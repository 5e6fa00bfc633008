#include "profiles/src/save.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <launchfit/errors.hpp>
#include "profiles/src/merge.hpp"
#include "profiles/src/profile_format.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

namespace fs = std::filesystem;

/// A file that the next run would refuse must not replace one that it would read.
std::string readable_text(const Profile& profile, const fs::path& file) {
  std::string text = format_profile(profile);
  try {
    if (text.size() > max_profile_mebibytes << 20U) {
      throw InputError(fmt::format("over the limit of {} MiB", max_profile_mebibytes));
    }
    parse_profile(text, "the merged profile");
  } catch (const InputError& error) {
    throw SaveError(fmt::format("{}: not saved ({}); use a file for each tool or device",
                                file.string(), error.what()));
  }
  return text;
}

void merge_under_lock(const Profile& profile, const fs::path& file,
                      std::chrono::milliseconds patience) {
  fs::create_directories(fs::absolute(file).parent_path());
  const FileLock lock{file, patience};
  const bool exists = fs::exists(file);
  std::string text = exists ? read_file(file, max_profile_mebibytes) : "";
  // An empty file, as `touch` or `mktemp` leaves, holds nothing to lose.
  const bool blank = trimmed(text).empty();
  const Profile held = blank ? Profile{} : parse_profile(std::move(text), file.string());

  Profile merged = held;
  merge_into(merged, profile);
  Profile unchanged = held;
  merge_into(unchanged, {});
  if (!blank && merged == unchanged) return;

  // Renaming needs only the folder's permission, and would get round a read-only file's.
  if (exists && ::access(file.c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "opening it for writing");
  }
  replace_file(file, readable_text(merged, file), lock.draft_name());
}

bool is_not_a_file(const fs::path& file) {
  std::error_code unknown;
  const fs::file_status status = fs::status(file, unknown);
  return !file.has_filename() || (fs::exists(status) && !fs::is_regular_file(status));
}

}  // namespace

void save_profile(const Profile& profile, const fs::path& file,
                  std::chrono::milliseconds patience) {
  if (is_not_a_file(file)) {
    throw SaveError(
        fmt::format("{}: not saved (it is not a regular file); name a file", file.string()));
  }
  try {
    merge_under_lock(profile, link_target(file), patience);
  } catch (const std::system_error& error) {
    throw SaveError(fmt::format("{}: not saved ({}); remove the cause or name another file",
                                file.string(), error.what()));
  }
}

void save_or_set_aside(const Profile& profile, const fs::path& file,
                       std::chrono::milliseconds patience) {
  std::string failure;
  try {
    save_profile(profile, file, patience);
    return;
  } catch (const Error& error) {
    if (is_not_a_file(file)) throw;
    failure = error.what();
  }
  fs::path aside = file;
  aside.replace_extension(unique_tag() + ".json");
  try {
    replace_file(aside, format_profile(profile));
  } catch (const std::system_error&) {
    throw SaveError(failure + ". This run's sizes could not be kept beside it either");
  }
  throw SaveError(
      fmt::format("{}. The file is unchanged, and this run's sizes are in {}; add them "
                  "with `launchfit profile merge`",
                  failure, aside.string()));
}

}  // namespace launchfit::detail::inline profiles
