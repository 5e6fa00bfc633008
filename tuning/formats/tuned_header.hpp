#pragma once

#include <span>

#include "profiles/src/profile.hpp"

// Tuned parameters for a program that is built with them, and needs nothing of Launchfit.

namespace launchfit::detail::inline tuning {

struct ExportedWinner {
  std::string tool{};
  int index = 0;
  int architecture = 0;  ///< 90 for `sm_90`.
  std::string gpu{};
  ProblemSize size{};
  Parameters parameters{};
  std::vector<std::string> options{};  ///< The compiler's that were tuned.
};

/// A C++17 header. No two winners may share a tool, index, architecture and size. Throws InputError
/// if two names become the same in C++.
std::string tuned_header(std::span<const ExportedWinner> winners);

/// As `-DTHREADS=256 -DREAL=float --maxrregcount=32`, quoted for a shell.
std::string compiler_flags(const ExportedWinner& winner);

}  // namespace launchfit::detail::inline tuning
