#pragma once

#include "service/src/log.hpp"
#include "tuning/evaluate/in_process.hpp"

namespace launchfit::detail {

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

/// Sends a tuning's messages to a log.
class LogObserver final : public Observer {
 public:
  LogObserver(const Options& options, std::string title, bool logs_trials)
      : log_(options), title_(std::move(title)), logs_trials_(logs_trials) {}

  void warn(const std::string& message) override;
  void inform(const std::string& message) override { log_.info(message); }
  void on_trial(const TrialRecord& trial, bool is_in_final) override;
  void on_end(const TuningResult& result) const;

 private:
  Log log_;
  std::string title_;
  bool logs_trials_;
  std::set<std::string> warned_;
};

}  // namespace launchfit::detail
