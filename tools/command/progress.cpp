#include "tools/command/progress.hpp"

#include <spdlog/fmt/fmt.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "support/clock.hpp"
#include "support/text.hpp"
#include "tools/command/output.hpp"
#include "tuning/engine/summary.hpp"

namespace launchfit::tools {
namespace {

constexpr double seconds_between_redraws = 0.1;
constexpr double seconds_between_lines = 10;
constexpr std::size_t bar_cells = 24;
constexpr std::size_t most_failures_shown = 3;

/// 0 if standard error is no terminal, or one that cannot erase a line.
std::size_t terminal_columns() {
  winsize size{};
  const char* const kind = std::getenv("TERM");
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ||
      (kind != nullptr && std::string_view{kind} == "dumb"))
    return 0;
  return size.ws_col == 0 ? 80 : size.ws_col;
}

std::string clock_text(double seconds) {
  const long long whole = std::llround(std::clamp(seconds, 0.0, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void Progress::on_start(const Goal& goal) {
  goal_ = goal;
  started_ = shown_at_ = steady_seconds();
}

std::optional<double> Progress::seconds_left(std::size_t done, double spent) const {
  std::optional<double> left;
  if (goal_.total && done > goal_.done)
    left = spent * static_cast<double>(std::max(*goal_.total, done) - done) /
           static_cast<double>(done - goal_.done);
  if (goal_.seconds) left = std::min(left.value_or(*goal_.seconds), *goal_.seconds - spent);
  return left;
}

void Progress::on_progress(const ResultTable& results) {
  const std::size_t done = results.trials().size();
  const TrialRecord* const leader = results.leader();
  const auto best_us = leader == nullptr ? std::nullopt : std::optional{leader->time_us()};
  const double now = steady_seconds();
  const bool has_new_best = best_us != shown_best_us_;
  if (!has_new_best && now - shown_at_ < seconds_between_redraws) return;
  const std::size_t columns = terminal_columns();
  if (columns == 0 && !has_new_best && now - shown_at_ < seconds_between_lines) return;
  shown_at_ = now;
  shown_best_us_ = best_us;

  const double spent = now - started_;
  const std::optional<double> left = seconds_left(done, spent);
  std::string line =
      goal_.total ? fmt::format("{}/{}", done, std::max(done, *goal_.total)) : std::to_string(done);
  if (best_us) line += ", best " + time_text(*best_us);
  line += fmt::format(", {} spent", clock_text(spent));
  if (left) line += fmt::format(", {} left", clock_text(*left));
  if (columns == 0) {
    print_message("progress", line);
    return;
  }
  const double share = left && spent > 0 ? spent / (spent + std::max(*left, 0.0)) : 0;
  const double counted =
      goal_.total
          ? static_cast<double>(done) / static_cast<double>(std::max<std::size_t>(*goal_.total, 1))
          : 0;
  const auto filled = static_cast<std::size_t>(std::min(std::max(share, counted), 1.0) * bar_cells);
  line = fmt::format("[{:<{}}] {}", std::string(filled, '#'), bar_cells, line);
  fmt::print(stderr, "\r{}\x1b[K", line.substr(0, columns - 1));
  is_drawn_ = true;
}

void Progress::erase() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

void Progress::warn(const std::string& message) {
  if (!said_.insert(message).second) return;
  erase();
  print_message("warning", message);
}

void Progress::inform(const std::string& message) {
  erase();
  print_message("note", message);
}

void Progress::on_trial(const TrialRecord& record, bool /*is_in_final*/) {
  if (!record.has_failed() || record.is_twin ||
      reported_.count(record.outcome) == most_failures_shown ||
      !causes_.insert(cause_of(record)).second)
    return;
  reported_.insert(record.outcome);
  inform(format_table({{fmt::format(
      "{} {}: {}",
      goal_.varying.empty() ? record.parameters.text() : text_of(record.parameters, goal_.varying),
      names_of(record.outcome).words, record.message)}}));
}

}  // namespace launchfit::tools
