#pragma once

#include <string>

#include <launchfit/tuner.hpp>

namespace launchfit::detail::inline tuning {

/// As `block=256: 12.3 us per call, spread 0.4% over 6 rounds, error 2e-08`.
std::string describe(const Trial& trial);

}  // namespace launchfit::detail::inline tuning
