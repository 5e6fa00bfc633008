#include "tuning/src/log_observer.hpp"

#include <spdlog/fmt/fmt.h>

#include "tuning/engine/winner.hpp"
#include "tuning/src/result_text.hpp"

namespace launchfit::detail::inline tuning {

void LogObserver::warn(const std::string& message) {
  if (warned_.insert(message).second) log_.warning(message);
}

void LogObserver::on_trial(const TrialRecord& trial, bool is_in_final) {
  if (!logs_trials_) return;
  log_.report(fmt::format("{}: {} {}", title_, is_in_final ? "final" : "trial",
                          describe(public_trial(trial))));
}

void LogObserver::on_end(const TuningResult& result) const {
  if (result.stop_reason == StopReason::Pinned) return;
  const std::string line = fmt::format("{}: {}", title_, result.summary());
  if (logs_trials_) {
    log_.report(line);
  } else if (result.winner) {
    log_.info(line);
  }
}

}  // namespace launchfit::detail::inline tuning
