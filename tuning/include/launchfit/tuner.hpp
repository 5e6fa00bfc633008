#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <launchfit/checks.hpp>
#include <launchfit/optimizer.hpp>
#include <launchfit/options.hpp>
#include <launchfit/search.hpp>

namespace launchfit {

/// What to tune. Only `space` and `launch` are required. New members are only ever appended.
struct TuningProblem {
  Space space{};  ///< The configurations to choose from.
  /// Does all the work of one configuration on the stream: any kernels, and any host code. It is
  /// called many times. A launch error or an exception fails that configuration alone, but an
  /// ArgumentError ends the tuning.
  std::function<void(const Variant&, CUstream_st* stream)> launch{};
  /// Gives `launch` its sizes, and the profile a way to find them for other problem sizes.
  GeometryOf geometry{};
  ProblemSize size{};              ///< The size that `launch` works on. The winner is saved for it.
  std::vector<Check> checks{};     ///< Their outputs are poisoned before each candidate.
  std::vector<Buffer> in_place{};  ///< Read and written: restored before each candidate and batch.
  std::vector<Buffer> scratch{};   ///< Poisoned, so that no candidate lives off another's work.
  std::string name{};              ///< With `index`, where the result is kept in a profile.
  int index = 0;                   ///< Tells apart problems that have one name.
  std::string version{};           ///< Change it, and `serve_or_tune` tunes again.
  CUstream_st* stream = nullptr;   ///< Where the inputs are made, if not on a default stream.
  /// Is shown each group of candidates before `launch` gets them, so that it can compile them
  /// together. An exception ends the tuning.
  std::function<void(const std::vector<Parameters>&)> prepare{};
  /// Set it to the `fingerprint` of your stored results to keep them, and your journal, when you
  /// widen the space. It then stands in for the space, the tolerances and `version`.
  std::string fingerprint{};
};

/// How a candidate's rounds become one time.
enum class Statistic { Median, Minimum };

/// How candidates are timed.
struct TimingOptions {
  int rounds = 6;      ///< Finalists get four times as many, and more under noise.
  int iterations = 0;  ///< Calls in a timed batch; 0 makes a batch last about a millisecond.
  int warm_ups = 1;    ///< Untimed batches.
  Statistic statistic = Statistic::Median;  ///< Over the rounds.
  bool flush_l2 = false;                    ///< Before every call.
  int streams = 1;  ///< Above 1 the score is throughput, for that many threads' usage band.
  int group = 4;    ///< Candidates that are proposed and timed together.
};

/// The settings of one tuning.
struct TuningOptions {
  SearchOptions search{};  ///< Which configurations are tried.
  TimingOptions timing{};  ///< How they are timed.
  Parameters pins{};       ///< Values that are not up for tuning.
  /// With a service, `serve_or_tune` borrows from a size that is less than this factor away along
  /// every axis, and otherwise tunes. A borrowed variant is not checked again. 1 tunes each size.
  double borrow_within = 2;
  bool log_trials = false;      ///< Logs each candidate in microseconds per call.
  LogSink log_sink{};           ///< By default the service's, or else standard error.
  bool use_environment = true;  ///< Whether `LAUNCHFIT_TUNE_*` variables override these values.
  /// A file that records each result, so that a later call goes on from there. Earlier results are
  /// used only for the same name, index, `version`, space, size, timing and GPU.
  std::filesystem::path journal{};
};

/// What came of a configuration.
enum class TrialStatus {
  Measured,  ///< Right, and timed in full.
  Dropped,   ///< Right, but so clearly slower that its timing was cut short.
  Illegal,   ///< Its geometry is over a limit, so it was never launched.
  Failed,    ///< CUDA reported an error, or `launch` threw.
  Wrong,     ///< Its output failed a check.
  Pinned,    ///< The only choice, so it was neither run nor timed.
};

/// Its name in lower case.
const char* to_string(TrialStatus status);

/// One configuration that was tried.
struct Trial {
  Variant variant{};                           ///< Its parameters and sizes.
  TrialStatus status = TrialStatus::Measured;  ///< What came of it.
  std::optional<double> time_us{};             ///< Per call of `launch`, as last measured.
  double spread = 0;              ///< The rounds' interquartile range, over their median.
  int rounds = 0;                 ///< How many batches were timed.
  std::optional<double> error{};  ///< The largest of its outputs' errors, in the sense of `norm`.
  std::string message{};          ///< Why it cannot win.
};

/// All that a tuning found.
struct TuningResult {
  std::vector<Trial> trials{};  ///< In the order tried, starting with the default configuration.
  std::optional<std::size_t> winner{};  ///< Its position in `trials`.
  bool checked = false;                 ///< False if the problem has no checks, or nothing ran.
  StopReason stop_reason = StopReason::Exhausted;  ///< Why the search ended.
  double seconds = 0;                              ///< How long the tuning took.

  /// Throws TuningError, with the reasons, if there is no winner.
  [[nodiscard]] const Trial& best() const;

  /// One line for people: the winner, its time and spread, and whether outputs were checked.
  [[nodiscard]] std::string summary() const;
};

// All four work on the calling thread's GPU, and leave the outputs and `in_place` as they found
// them. A mistake in the problem, the options or a pin throws ArgumentError, and one in a variable
// or file InputError. Leave `runtime` to its default.

/// Tunes now, and returns every trial. It reads and saves no profile.
TuningResult tune(const TuningProblem& problem, const TuningOptions& options = {},
                  detail::CallerRuntime runtime = detail::this_module_runtime());

/// Also starts from what the service's profiles hold for other sizes and GPUs, and has the service
/// save and serve the winner.
TuningResult tune(const IKernelSizeOptimizer& service, const TuningProblem& problem,
                  const TuningOptions& options = {},
                  detail::CallerRuntime runtime = detail::this_module_runtime());

/// What the service's profiles or its output file hold for the problem; or else it tunes now, and
/// saves. Throws TuningError if nothing is right. Where it may not tune (under `Frozen`, on a
/// capturing stream, or with no GPU memory to spare) it gives the nearest tuned size's variant, or
/// else the default configuration as `Origin::Trial`.
Variant serve_or_tune(const IKernelSizeOptimizer& service, const TuningProblem& problem,
                      const TuningOptions& options = {},
                      detail::CallerRuntime runtime = detail::this_module_runtime());

/// Runs nothing, and gives what is stored for this very size. Or else it chooses unchecked from the
/// ranking, or from the space if there is none: as `Origin::Borrowed`, what is most like the
/// winners of the nearest sizes within `borrow_within`; and without any, the first legal one as
/// `Trial`.
Variant serve_or_predict(const IKernelSizeOptimizer& service, const TuningProblem& problem,
                         const TuningOptions& options = {},
                         detail::CallerRuntime runtime = detail::this_module_runtime());

}  // namespace launchfit
