#include "tuning/src/result_text.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

namespace launchfit {
namespace {

/// A count and an example for each status.
std::string reasons(const std::vector<Trial>& trials) {
  std::map<TrialStatus, std::vector<const Trial*>> by_status;
  for (const Trial& trial : trials) by_status[trial.status].push_back(&trial);
  std::string text = fmt::format("none of {} configurations is fit to use", trials.size());
  for (const auto& [status, alike] : by_status) {
    text += fmt::format("; {} {}, such as {}", alike.size(), to_string(status),
                        detail::describe(*alike.front()));
  }
  return text;
}

}  // namespace

std::string detail::describe(const Trial& trial) {
  std::string text = trial.variant.parameters.text() + ": ";
  if (!trial.time_us) {
    return text + (trial.message.empty()
                       ? "pinned, and not run"
                       : fmt::format("{} ({})", to_string(trial.status), trial.message));
  }
  text += fmt::format("{:.3f} us per call, spread {:.1f}% over {} round{}", *trial.time_us,
                      100 * trial.spread, trial.rounds, trial.rounds == 1 ? "" : "s");
  if (trial.error) text += fmt::format(", error {:.2g}", *trial.error);
  return trial.status == TrialStatus::Dropped ? text + ", dropped" : text;
}

const char* to_string(TrialStatus status) {
  switch (status) {
    case TrialStatus::Measured: return "measured";
    case TrialStatus::Dropped: return "dropped";
    case TrialStatus::Illegal: return "illegal";
    case TrialStatus::Failed: return "failed";
    case TrialStatus::Wrong: return "wrong";
    case TrialStatus::Pinned: return "pinned";
  }
  return "unknown";
}

const Trial& TuningResult::best() const {
  if (!winner)
    throw TuningError(reasons(trials) +
                      ". Correct the launch, or widen the space or the tolerance");
  return trials.at(*winner);
}

std::string TuningResult::summary() const {
  if (!winner) return reasons(trials);
  if (stop_reason == StopReason::Pinned) return detail::describe(best());
  const auto unfit =
      std::ranges::count_if(trials, [](const Trial& trial) { return !trial.time_us; });
  return fmt::format("{}; best of {}{} in {:.2f} s (stop: {}); outputs {}",
                     detail::describe(best()), trials.size(),
                     unfit == 0 ? "" : fmt::format(" ({} wrong, failed or illegal)", unfit),
                     seconds, to_string(stop_reason), checked ? "checked" : "NOT checked");
}

}  // namespace launchfit
