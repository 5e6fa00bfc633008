#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <string>

#include "config/src/option_keys.hpp"

// The `KernelLimits` option, whose values are mappings of their own.

namespace launchfit::detail::inline config {

/// Names a node's place, for messages.
using PlaceOf = std::function<std::string(const YAML::Node&)>;

/// Sets the limits that YAML mappings give. All others stay, so that setting one for a run cannot
/// lift another. Throws InputError.
void add_kernel_limits(Options& options, const std::vector<YAML::Node>& mappings,
                       const PlaceOf& place_of);

}  // namespace launchfit::detail::inline config
