#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "tuning/jit/compile_job.hpp"

namespace launchfit::detail::inline tuning {

/// Throws CompileFailure if the PTX has no such kernel.
EntryPoint read_entry_point(std::string_view ptx, const std::string& symbol);

/// Why the kernel must not be given these arguments, if that is so. `names` may be empty.
std::optional<std::string> signature_fault(std::span<const ParameterShape> signature,
                                           std::span<const ParameterShape> given,
                                           std::span<const std::string> names = {});

}  // namespace launchfit::detail::inline tuning
