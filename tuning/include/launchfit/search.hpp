#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <launchfit/space.hpp>

namespace launchfit {

/// The result of one configuration.
struct Observation {
  Parameters parameters{};          ///< The configuration.
  std::optional<double> time_us{};  ///< Nothing if it failed or was wrong.
};

/// What one earlier run found, on any GPU and for any problem size.
using History = std::vector<Observation>;

/// Reads a T4 file or a Kernel Tuner cache, plain or gzipped. Throws InputError.
History read_history(const std::filesystem::path& file);

/// Chooses what to measure next. Used by one thread at a time.
class ISearcher {
 public:
  ISearcher() = default;
  ISearcher(const ISearcher&) = delete;
  ISearcher& operator=(const ISearcher&) = delete;
  virtual ~ISearcher() = default;

  /// Up to `most` new configurations of the space. None ends the search. Earlier proposals need not
  /// have been observed yet.
  virtual std::vector<Parameters> propose(std::size_t most) = 0;

  /// A result, in any order. The tuner also reports the default configuration and the ranking
  /// unasked.
  virtual void observe(const Observation& result) = 0;
};

/// What a searcher is made from.
struct SearchStart {
  Space space{};                   ///< The configurations to choose from.
  std::uint64_t seed = 0;          ///< For its random choices.
  std::vector<History> history{};  ///< The most relevant first.
};

/// Makes a searcher: one of the three below, or your own.
using MakeSearcher = std::function<std::unique_ptr<ISearcher>(const SearchStart&)>;

/// A Gaussian process on the ranks of the times. It alone uses the history, up to 16 runs of it.
std::unique_ptr<ISearcher> model_search(const SearchStart& start);
/// Tries configurations at random, and none twice.
std::unique_ptr<ISearcher> random_search(const SearchStart& start);
/// Tries the configurations in the order of `Space::list`.
std::unique_ptr<ISearcher> exhaustive_search(const SearchStart& start);

/// The first rule that is met ends the search. With none, it ends after 200 trials.
struct StopRules {
  std::optional<std::size_t> trials{};                   ///< The most configurations to try.
  std::optional<std::chrono::duration<double>> time{};   ///< For all of the tuning.
  std::optional<double> fraction{};                      ///< Of the space, above 0 and up to 1.
  std::optional<double> target_us{};                     ///< A time that is good enough.
  std::optional<std::size_t> trials_without_progress{};  ///< Since the last gain of 0.5%.
  /// Asked often, on the tuning thread. When it says yes, the best so far wins.
  std::function<bool()> interrupted{};
};

/// Why a search ended. Most values name the member of `StopRules` that was met.
enum class StopReason {
  Exhausted,  ///< The searcher had nothing more to propose.
  Trials,
  Time,
  Fraction,
  Target,
  NoProgress,
  Interrupted,
  Pinned,      ///< The pins left one configuration, so nothing ran.
  DeviceLost,  ///< A candidate caused a CUDA error that this process cannot recover from.
};

/// Its name in snake case, as a profile spells it.
const char* to_string(StopReason reason);

/// Which configurations are tried, and for how long.
struct SearchOptions {
  MakeSearcher searcher = model_search;  ///< Chooses each next configuration.
  std::uint64_t seed = 0;                ///< The same seed and times give the same search.
  std::vector<History> history{};        ///< Earlier runs, on any GPU and for any size.
  StopRules stop{};                      ///< When the search ends.
  /// Tried in this order before the searcher is asked, and the first stands in for the default
  /// configuration. Those that are not in the space are passed over.
  std::vector<Parameters> ranking{};
};

/// What a search on recorded results did.
struct Replay {
  History asked{};      ///< In the order of asking.
  double fraction = 0;  ///< The optimum's time over the best found; 0 if nothing that it tried ran.
  StopReason stop_reason = StopReason::Exhausted;  ///< Why it ended.
};

/// Runs a search on recorded results, with no GPU. The searcher sees only the times that it asks
/// for, `group` at a time. Throws ArgumentError if none of the results has a time.
Replay replay(const History& recorded, const SearchOptions& options, std::size_t group = 1);

}  // namespace launchfit
