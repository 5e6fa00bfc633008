#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

/// A range of usage over which two profiles give one kernel other sizes or another origin.
struct Difference {
  DeviceKey device;
  std::string tool;
  int index = 0;  ///< In the second profile, if it has the kernel.
  int usage_start = 0;
  int usage_end = 0;
  std::optional<Band> before;
  std::optional<Band> after;
  SizeClass size_class = any_size;
};

/// A problem for which two profiles hold other parameters, another geometry or another origin.
struct VariantDifference {
  DeviceKey device;
  std::string tool;
  std::string slot;
  std::optional<TunedVariant> before;
  std::optional<TunedVariant> after;
};

struct ProfileDifferences {
  std::vector<Difference> bands;
  std::vector<VariantDifference> variants;
};

/// Compares what the two would serve: kernels are paired by symbol, and layout, times and unknown
/// keys do not count.
ProfileDifferences diff_profiles(const Profile& before, const Profile& after);

}  // namespace launchfit::detail::inline profiles
