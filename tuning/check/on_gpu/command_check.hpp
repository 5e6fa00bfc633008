#pragma once

#include "tuning/check/on_gpu/gpu_arrays.hpp"

namespace launchfit::detail::inline tuning {

/// Runs the argument's command in `folder`, with two more words: `.npy` files of the output and of
/// its expected values. Gives its complaint if it exits with status 1. Throws InputError if it ends
/// in any other way but success.
std::optional<std::string> command_fault(const Inspector& inspector, const GpuArrays::Array& array,
                                         const std::filesystem::path& folder);

/// The same for the command that judges all the outputs of a script's problem.
std::optional<std::string> script_fault(const GpuArrays& arrays);

}  // namespace launchfit::detail::inline tuning
