#pragma once

#include <filesystem>
#include <string>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

/// All of a profile or nothing: throws InputError naming `file`, the line or entry, and the cause.
/// Bands that are well formed but impossible are kept, for `check_profile` to find.
Profile parse_profile(std::string text, const std::string& file);

Profile read_profile(const std::filesystem::path& file);

/// As one line of a profile.
std::string format_variant(const TunedVariant& variant);

/// The current format, a band to a line, in the order given.
std::string format_profile(const Profile& profile);

}  // namespace launchfit::detail::inline profiles
