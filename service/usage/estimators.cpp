#include "service/usage/estimators.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace launchfit::detail::inline service {

int ActivityEstimator::tick(const ThreadSet& seen, std::optional<double> running) {
  constexpr int longest_sample = 25;
  constexpr int long_silence = 250;
  if ((gathered_ & seen).any() || gathered_ticks_ == longest_sample) close_sample(running);
  gathered_ |= seen;
  if (gathered_.any()) ++gathered_ticks_;

  silent_ticks_ = seen.any() ? 0 : std::min(silent_ticks_ + 1, long_silence);
  if (silent_ticks_ == long_silence) {
    samples_.clear();
    threads_ = 1;
  }
  return static_cast<int>(std::lround(100 - 100.0 / static_cast<double>(threads_)));
}

/// The count moves only when nearly all recent samples lie to one side of it.
void ActivityEstimator::close_sample(std::optional<double> running) {
  constexpr std::size_t remembered = 16;
  constexpr std::size_t dissenters = 2;
  const std::size_t seen = gathered_.count();
  // Threads that are mostly asleep are a pool, which passes a few tasks round. Busy ones sleep too,
  // on the driver's locks, but far less.
  const bool is_a_pool = running && *running < std::max(1.25, static_cast<double>(seen) / 4);
  samples_.push_back(is_a_pool ? static_cast<std::size_t>(std::max(1.0, *running + 0.25)) : seen);
  gathered_.reset();
  gathered_ticks_ = 0;
  if (samples_.size() > remembered) samples_.pop_front();
  if (samples_.size() < remembered / 2) return;

  std::vector<std::size_t> sorted{samples_.begin(), samples_.end()};
  std::ranges::sort(sorted);
  if (threads_ < sorted[dissenters] || threads_ > sorted[sorted.size() - 1 - dissenters]) {
    threads_ = sorted[sorted.size() / 2];
  }
}

int load_of_others(const LoadReading& reading, unsigned own_process) {
  const std::vector<unsigned>& clients = reading.mps_clients;
  const auto is_in = [](const std::vector<unsigned>& processes, unsigned process) {
    return std::ranges::find(processes, process) != processes.end();
  };
  const bool knows_us = is_in(reading.processes, own_process) && !is_in(clients, own_process);
  if (knows_us && reading.busy_by_process) {
    int total = 0;
    for (const auto& [process, percent] : *reading.busy_by_process) {
      if (process != own_process) total += percent;
    }
    return std::min(total, 100);
  }
  // In a container, NVML's process ids are the host's, and under MPS it has no figure for a client.
  // We are then taken to be one of the busy, and the clients stand in for their server.
  std::vector<unsigned> busy = reading.processes;
  if (reading.busy_by_process) {
    busy.clear();
    for (const auto& [process, percent] : *reading.busy_by_process) busy.push_back(process);
  }
  std::erase_if(busy, [&](unsigned process) { return is_in(clients, process); });
  if (!clients.empty() && !busy.empty()) busy.pop_back();
  const std::size_t sharers = busy.size() + clients.size();
  if (sharers < 2) return 0;
  return reading.busy - reading.busy / static_cast<int>(sharers);
}

int SteadyPercentage::update(int reading) {
  constexpr double weight = 0.3;
  constexpr double dead_band = 6;
  const bool is_first = !smoothed_;
  const double smoothed = (1 - weight) * smoothed_.value_or(reading) + weight * reading;
  smoothed_ = smoothed;
  // At either end there is no other side to flap to.
  const bool is_at_an_end = smoothed < 0.5 || smoothed > 99.5;
  if (is_first || is_at_an_end || std::abs(smoothed - shown_) > dead_band) {
    shown_ = static_cast<int>(std::lround(smoothed));
  }
  return shown_;
}

}  // namespace launchfit::detail::inline service
