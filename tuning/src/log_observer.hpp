#pragma once

#include <set>

#include <launchfit/tuner.hpp>
#include "service/src/log.hpp"
#include "tuning/engine/observer.hpp"

namespace launchfit::detail::inline tuning {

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

}  // namespace launchfit::detail::inline tuning
