#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "tuning/engine/trial.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr std::size_t max_results_mebibytes = 1024;
inline constexpr std::size_t max_results = 2'000'000;

/// What a file says of a result, besides its time. Any of it may be empty.
struct ResultNotes {
  std::string failure{};  ///< In T4's words: `compile`, `runtime`, `timeout` or `correctness`.
  std::string reason{};
  std::string block{};
  std::string grid{};
  std::string resources{};
  std::vector<double> samples{};                 ///< In any one unit.
  std::map<std::string, double> measurements{};  ///< Launchfit's own energy and cost.
};

struct ResultsFile {
  History results{};           ///< Without the configurations that broke a constraint.
  bool is_unfinished = false;  ///< A Kernel Tuner cache that breaks off, read as far as it goes.
  std::vector<ResultNotes> notes{};  ///< One for each result, if they were asked for.
  std::string device{};              ///< These three are empty unless the file gives them.
  std::string kernel{};
  std::string size{};
  bool is_cold = false;
  std::optional<TrialRecord> winner{};  ///< Of its final, where the file is Launchfit's own.
};

/// With its time for a score.
TrialRecord recorded_trial(Observation result, ResultNotes notes);

/// A T4 file or a Kernel Tuner cache. Throws InputError naming `file` and the line or result.
ResultsFile parse_results(std::string text, const std::string& file, bool takes_notes = false);

/// Throws InputError.
std::string read_maybe_gzipped(const std::filesystem::path& file);

/// The same from a file, which may be gzipped.
ResultsFile read_results(const std::filesystem::path& file);

}  // namespace launchfit::detail::inline tuning
