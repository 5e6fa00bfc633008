#pragma once

#include <string_view>

namespace launchfit::detail::inline tuning {

/// Text to stand in for a header that files written for nvcc include and NVRTC lacks. Null if there
/// is none of that name.
const char* host_header(std::string_view name);

}  // namespace launchfit::detail::inline tuning
