#pragma once

#include "tuning/jit/compile_job.hpp"

// What NVRTC and nvcc both leave.

namespace launchfit::detail::inline tuning {

/// The first few errors, without the warnings and the quoted source. Empty if it shows none.
std::string errors_in(const std::string& log);

CompiledKernel compiled_kernel(std::vector<std::uint8_t> cubin, std::string_view ptx,
                               const std::vector<std::string>& symbols, const std::string& log);

}  // namespace launchfit::detail::inline tuning
