#pragma once

#include "tuning/jit/compile_job.hpp"

// Keeps the parameters' macros out of headers that are not the user's. NVRTC has no `push_macro`,
// so each such header gets a wrapper that removes the macros and then defines them again.

namespace launchfit::detail::inline tuning {

/// What wrappers include, to get `macro_definitions`.
inline constexpr const char* macros_header = "launchfit_macros.h";

std::string macro_definitions(const CompileJob& job);

/// A header that has the directive `include`, without the macros. It is the same for all of a
/// problem's configurations, so it can be precompiled.
std::string without_macros(const CompileJob& job, const std::string& include);

}  // namespace launchfit::detail::inline tuning
