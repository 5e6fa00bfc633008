#include "service/usage/monitor.hpp"

#include <utility>

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <launchfit/errors.hpp>

namespace launchfit::detail::inline service {
namespace {

using namespace std::chrono_literals;

Usage source_of(const Options& options) {
  return options.frozen && std::holds_alternative<UsageSource>(options.usage) ? 0 : options.usage;
}

}  // namespace

UsageMonitor::UsageMonitor(const Options& options, const Log& log, IPlatform& platform)
    : log_(log), platform_(platform), source_(source_of(options)) {}

int UsageMonitor::first_usage() const {
  if (const int* const percent = std::get_if<int>(&source_)) return *percent;
  return counts_threads() ? 0 : unknown_usage;
}

void UsageMonitor::watch(int ordinal, UsageMeter& meter) {
  if (std::holds_alternative<int>(source_) || worker_.was_left_behind()) return;
  // Look-ups come here, and the lock is held while NVML answers.
  if (meter.is_watched()) return;
  std::unique_lock lock{mutex_};
  const auto [watched, is_new] = watched_.try_emplace(ordinal, Watched{&meter});
  if (!is_new) return;
  const std::string notice = counts_threads() ? "" : read_gauge(ordinal, watched->second);
  meter.mark_as_watched();
  lock.unlock();
  if (!notice.empty()) log_.warning(notice);
  worker_.wake();
}

Worker::Pause UsageMonitor::sample() {
  Warnings notices{{}};
  std::unique_lock lock{mutex_};
  for (auto& [ordinal, watched] : watched_) {
    if (counts_threads()) {
      count_threads(ordinal, watched);
    } else if (watched.gauge) {
      if (const std::string notice = read_gauge(ordinal, watched); !notice.empty())
        notices.notice(notice);
    }
  }
  lock.unlock();
  notices.write_to(log_);
  // NVML's own figures change up to six times a second.
  return counts_threads() ? 2ms : 250ms;
}

void UsageMonitor::count_threads(int ordinal, Watched& watched) {
  const UsageMeter::Threads threads = watched.meter->take_threads();
  constexpr unsigned ticks_to_ask_again = 128;
  if (threads.set.any() && watched.busy_ticks++ % ticks_to_ask_again == 0)
    watched.waiting_threads_spin = platform_.waiting_threads_spin(ordinal);
  const std::optional<double> running =
      watched.waiting_threads_spin ? watched.running.update(threads.cpu_clocks) : std::nullopt;
  watched.meter->post(watched.activity.tick(threads.set, running));
}

std::string UsageMonitor::read_gauge(int ordinal, Watched& watched) {
  try {
    if (!watched.gauge) watched.gauge = platform_.make_load_gauge(ordinal);
    const int load = load_of_others(watched.gauge->read(), static_cast<unsigned>(::getpid()));
    watched.meter->post(watched.load.update(load));
    return "";
  } catch (const DeviceError& error) {
    watched.meter->post(unknown_usage);
    if (std::exchange(watched.has_failed, true)) return "";
    return fmt::format(
        "the usage of GPU {} is unknown: {}. Only bands for 0 to 100 are served, and nothing is "
        "learned; set Usage to activity or to a percentage",
        ordinal, error.what());
  }
}

}  // namespace launchfit::detail::inline service
