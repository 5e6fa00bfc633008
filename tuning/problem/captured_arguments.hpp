#pragma once

#include "tuning/problem/problem.hpp"

namespace launchfit::detail::inline tuning {

/// Gives the arguments whose fill is `Captured` the values that a launch had, in the order of its
/// parameters. Outputs with no reference get what the launch left. Throws InputError.
void take_from_capture(Problem& problem, const Located& capture_file);

}  // namespace launchfit::detail::inline tuning
