#pragma once

#include <optional>
#include <set>
#include <string>

#include "tools/tune/record.hpp"

namespace launchfit::tools {

/// On standard error: a bar that is redrawn on a terminal, and else a line now and then.
class Progress {
 public:
  struct Goal {
    std::size_t done = 0;  ///< By earlier runs.
    std::optional<std::size_t> total{};
    std::optional<double> seconds{};  ///< What is left of a time budget.
  };

  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void start(const Goal& goal);
  void show(std::size_t done, std::optional<double> best_us);

  /// Each message once.
  void warn(const std::string& message);
  void inform(const std::string& message);

  /// The first few of each kind, so that a broken problem shows at once.
  void report_failure(const Record& record);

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
  std::multiset<Fate> reported_;
};

}  // namespace launchfit::tools
