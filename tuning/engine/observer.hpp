#pragma once

#include "tuning/engine/result_table.hpp"

namespace launchfit::detail::inline tuning {

/// Is told how a tuning goes, so that the library prints nothing itself. This base ignores it all.
class Observer {
 public:
  struct Goal {
    std::size_t done = 0;  ///< By earlier runs.
    std::optional<std::size_t> total{};
    std::optional<double> seconds{};  ///< What is left of a time budget.
    std::set<std::string> varying{};  ///< The parameters that have more than one value.
  };

  virtual ~Observer() = default;

  /// The same warning may come many times.
  virtual void warn(const std::string& /*message*/) {}
  virtual void inform(const std::string& /*message*/) {}

  virtual void on_start(const Goal& /*goal*/) {}
  virtual void on_trial(const TrialRecord& /*trial*/, bool /*is_in_final*/) {}

  /// Comes often, whether or not anything has changed.
  virtual void on_progress(const ResultTable& /*results*/) {}
};

}  // namespace launchfit::detail::inline tuning
