#pragma once

#include <string>
#include <vector>

#include "service/device/platform.hpp"

namespace launchfit::tools {

/// The kernels in the output of `nvcc --resource-usage`. It does not show `__launch_bounds__`.
std::vector<detail::KernelResources> parse_resource_report(const std::string& report);

}  // namespace launchfit::tools
