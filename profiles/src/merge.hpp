#pragma once

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

/// Adds `incoming` to `held`, and sorts the result.
///
/// Each usage percentage goes to the band of higher rank, and to the incoming one at equal rank.
/// Two measurements are the exception: the faster wins, unless their fingerprints differ. Kernels
/// take the incoming order, and held bands follow their symbols.
void merge_into(Profile& held, const Profile& incoming);

}  // namespace launchfit::detail::inline profiles
