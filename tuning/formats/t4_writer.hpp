#pragma once

#include <deque>
#include <filesystem>

#include "tuning/engine/trial.hpp"

namespace launchfit::detail::inline tuning {

struct T4Metadata {
  std::string device{};
  std::string kernel{};
  std::string problem_size{};
  std::optional<TrialRecord> winner{};
  bool is_cold = false;
  std::string objective{};  ///< As a profile keeps it.
  /// Further values of a trial, by name.
  std::function<std::map<std::string, double>(const TrialRecord&)> metrics{};
};

/// Throws SaveError.
void write_t4(const T4Metadata& about, const std::deque<TrialRecord>& trials,
              const std::filesystem::path& file);

}  // namespace launchfit::detail::inline tuning
