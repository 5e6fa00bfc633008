#pragma once

#include <set>

#include "tools/command/commands.hpp"
#include "tuning/engine/observer.hpp"

namespace launchfit::tools {

/// On standard error: a bar that is redrawn on a terminal, and else a line now and then.
class Progress final : public Observer {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() override { erase(); }

  /// Each message once.
  void warn(const std::string& message) override;
  void inform(const std::string& message) override;
  void on_start(const Goal& goal) override;
  void on_progress(const ResultTable& results) override;

  /// Shows the first few failures of each kind, so that a broken problem shows at once.
  void on_trial(const TrialRecord& record, bool is_in_final) override;

  /// Takes the bar off the screen.
  void erase();

 private:
  [[nodiscard]] std::optional<double> seconds_left(std::size_t done, double spent) const;

  Goal goal_;
  double started_ = 0;
  double shown_at_ = 0;
  std::optional<double> shown_best_us_;
  bool is_drawn_ = false;
  std::set<std::string> said_;
  std::multiset<TrialOutcome> reported_;
  std::set<std::string> causes_;  ///< Of the failures that were reported.
};

}  // namespace launchfit::tools
