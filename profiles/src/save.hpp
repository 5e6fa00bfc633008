#pragma once

#include <chrono>
#include <filesystem>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

inline constexpr std::chrono::milliseconds lock_patience = std::chrono::seconds{20};

/// Merges `profile` into what `file` holds, under its lock, and replaces the file atomically. A
/// file that gains nothing is not touched, and neither is one that this fails on. Throws
/// InputError if the file cannot be parsed, and SaveError for any other failure.
void save_profile(const Profile& profile, const std::filesystem::path& file,
                  std::chrono::milliseconds patience = lock_patience);

/// The same, for results that exist nowhere else: on failure they go to a new file beside `file`
/// if they can. Throws SaveError, which says where they are.
void save_or_set_aside(const Profile& profile, const std::filesystem::path& file,
                       std::chrono::milliseconds patience = lock_patience);

}  // namespace launchfit::detail::inline profiles
