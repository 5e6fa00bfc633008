#pragma once

#include "tuning/problem/instance.hpp"

namespace launchfit::detail::inline tuning {

/// Text that changes with the arguments, their files and their checks. Journals and profiles store
/// its digest, so what an earlier release could describe must keep its text. It also finds most
/// mistakes in the arguments with no GPU, and throws InputError for them.
std::string describe_arguments(const Instance& instance, const Parameters& example,
                               bool checks_outputs);

}  // namespace launchfit::detail::inline tuning
