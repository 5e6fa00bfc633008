#pragma once

#include <optional>
#include <string>

#include <launchfit/checks.hpp>

namespace launchfit::detail::inline tuning {

struct Verdict {
  double error = 0;  ///< Relative in the Euclidean norm; absolute if all that is expected is 0.
  std::optional<std::string> fault{};
};

/// The two have the same count, and types that `host_array` allows.
Verdict compare(const HostArray& output, const HostArray& expected, const Tolerance& tolerance);

}  // namespace launchfit::detail::inline tuning
