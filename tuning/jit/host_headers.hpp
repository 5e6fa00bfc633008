#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace launchfit::detail::inline tuning {

/// Before a source, this makes `std` have libcu++'s mathematics and sizes. It takes most of a
/// second.
inline constexpr const char* all_of_cmath =
    "#define LAUNCHFIT_ALL_OF_CMATH\n#include <cuda/std/cmath>\n#include <cuda/std/cstddef>\n"
    "namespace std { using namespace cuda::std; }\n";

/// Gives the toolkit's header of that name, if it has one.
using FindHeader = std::function<std::optional<std::filesystem::path>(const std::string& name)>;

/// Text for a header that files written for nvcc include and NVRTC lacks. It forwards to libcu++,
/// or to what NVRTC has built in. Nothing if neither has it.
std::optional<std::string> host_header(std::string_view name, const FindHeader& find);

}  // namespace launchfit::detail::inline tuning
