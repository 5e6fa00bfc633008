#pragma once

#include <string>
#include <vector>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

struct Finding {
  std::string place;  ///< The entry and band.
  std::string cause;
};

/// What is wrong with a profile on any GPU: reversed, overlapping and impossible bands, and entries
/// that repeat a device and tool. Stops after 1,000 findings, and says so in a last one.
std::vector<Finding> check_profile(const Profile& profile);

}  // namespace launchfit::detail::inline profiles
