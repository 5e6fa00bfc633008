#pragma once

#include "tuning/evaluate/in_process.hpp"

namespace launchfit::detail::inline tuning {

struct TuningContext {
  IBackendFactory& backends;
  Target target;
  Observer& observer;
  std::vector<History> hints{};  ///< They come after the options' own history.
  /// For the journal. By default it follows from the problem, its options and the GPU.
  std::optional<RunFingerprint> fingerprint{};
  std::optional<FatalDeadlines> deadlines{};
};

struct InProcessTuning {
  TuningResult result{};
  std::unique_ptr<Engine> engine{};  ///< Null where the pins left nothing to tune.
  std::optional<TunedVariant> winner{};
};

/// `slot` is as for `winning_variant`.
InProcessTuning tune_in_process(const Task& task, const TuningContext& context,
                                const TunedVariant& slot = {});

}  // namespace launchfit::detail::inline tuning
