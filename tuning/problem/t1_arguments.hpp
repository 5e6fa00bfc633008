#pragma once

#include "tuning/problem/problem.hpp"
#include "tuning/problem/t1_object.hpp"

namespace launchfit::detail::inline tuning {

/// Adds the `Arguments` and `ReferenceArguments` of a `KernelSpecification`. Throws InputError.
void read_t1_arguments(const T1Object& kernel, Problem& problem);

}  // namespace launchfit::detail::inline tuning
