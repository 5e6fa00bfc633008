#pragma once

#include <optional>
#include <string>

#include <launchfit/variant.hpp>
#include "service/device/platform.hpp"

namespace launchfit::detail::inline service {

/// One GPU, and the runtime that knows the caller's kernels.
struct Target {
  IPlatform& platform;
  int ordinal;
  const DeviceDescription& device;
  CallerRuntime runtime;
};

struct FittedGeometry {
  Launch launch{};
  std::optional<std::string> fault{};  ///< Why it must not be launched.
  std::string resources{};             ///< Empty where the geometry names no kernel.
};

/// The launch for a problem, checked against the device and any kernel that the geometry names.
/// With no geometry, it is all zeros.
FittedGeometry fit_geometry(const std::optional<Geometry>& geometry, const ProblemSize& size,
                            const Target& target);

/// Throws ArgumentError for a name, index or size that no profile could hold.
void check_variant_key(std::string_view tool, int index, const ProblemSize& size);

}  // namespace launchfit::detail::inline service
