#include "service/learning/throughput_windows.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace launchfit::detail::inline service {
namespace {

constexpr std::size_t most_runs = 32'768;

/// When this many later launches have ended, an earlier one is taken to have failed.
constexpr std::int64_t overtaken_by = 4096;

}  // namespace

std::uint32_t ThroughputWindows::note_launch() {
  ++awaited_;
  return epoch_;
}

void ThroughputWindows::add(const LaunchRecord& record, std::optional<std::uint32_t> epoch,
                            Role role, double weight) {
  const bool is_earlier = epoch && *epoch != epoch_;
  if (is_earlier) {
    awaited_from_earlier_ = std::max<std::int64_t>(0, awaited_from_earlier_ - 1);
  } else if (epoch) {
    --awaited_;
    if (++arrived_ == overtaken_by) awaited_from_earlier_ = 0;
  }
  if (!candidate_ && !unread_) return;
  if (runs_.size() == most_runs) {
    // The kernel is too rare among the others to be measured. The turn starts again.
    runs_.clear();
    unread_.reset();
    next_epoch();
  }
  runs_.push_back({record, role, weight, is_earlier});
}

void ThroughputWindows::begin(std::size_t candidate) {
  candidate_ = candidate;
  next_epoch();
}

void ThroughputWindows::abandon() {
  candidate_.reset();
  unread_.reset();
  runs_ = std::vector<Run>{};
}

std::optional<ThroughputWindows::Result> ThroughputWindows::advance() {
  if (awaited_from_earlier_ > 0) return std::nullopt;
  std::optional<Result> result;
  if (unread_) {
    result = read(*unread_);
    std::erase_if(runs_, [&](const Run& run) {
      return run.record.device != unread_->device || run.record.end_ns < unread_->to_ns;
    });
  }
  unread_ = candidate_ ? full_window(*candidate_) : std::nullopt;
  if (unread_) {
    candidate_.reset();
    next_epoch();
  }
  return result;
}

void ThroughputWindows::next_epoch() {
  ++epoch_;
  awaited_from_earlier_ += std::exchange(awaited_, 0);
  arrived_ = 0;
  for (Run& run : runs_) run.is_earlier = true;
}

std::optional<ThroughputWindows::Window> ThroughputWindows::full_window(
    std::size_t candidate) const {
  constexpr std::size_t launches_per_stream = 6;
  constexpr std::int64_t least_ns = 600'000;

  const auto counts = [](const Run& run) { return run.role == Role::Candidate && !run.is_earlier; };
  const auto first = std::ranges::find_if(runs_, counts);
  if (first == runs_.end()) return std::nullopt;
  Window window{candidate, first->record.device, first->weight, first->record.start_ns, 0};
  for (const Run& run : runs_) {
    if (run.record.device == window.device &&
        (run.is_earlier || run.role == Role::OtherCandidate)) {
      window.from_ns = std::max(window.from_ns, run.record.end_ns);
    }
  }
  window.to_ns = window.from_ns;
  std::size_t launches = 0;
  std::set<std::uint64_t> streams;
  for (const Run& run : runs_) {
    if (!counts(run)) continue;
    streams.insert(run.record.stream);
    if (run.record.start_ns < window.from_ns) continue;
    ++launches;
    window.to_ns = std::max(window.to_ns, run.record.end_ns);
  }
  const bool is_full = launches >= std::max(least_launches, launches_per_stream * streams.size()) &&
                       window.to_ns - window.from_ns >= least_ns;
  return is_full ? std::optional{window} : std::nullopt;
}

ThroughputWindows::Result ThroughputWindows::read(const Window& window) const {
  std::vector<std::pair<std::int64_t, std::int64_t>> spans;
  double work = 0;
  for (const Run& run : runs_) {
    const std::int64_t from = std::max(run.record.start_ns, window.from_ns);
    const std::int64_t to = std::min(run.record.end_ns, window.to_ns);
    if (run.record.device != window.device || to <= from) continue;
    spans.emplace_back(from, to);
    work += run.weight * static_cast<double>(to - from) /
            static_cast<double>(run.record.end_ns - run.record.start_ns);
  }
  std::ranges::sort(spans);
  std::int64_t busy_ns = 0;
  std::int64_t reached = window.from_ns;
  for (const auto& [from, to] : spans) {
    busy_ns += std::max<std::int64_t>(0, to - std::max(from, reached));
    reached = std::max(reached, to);
  }
  const double busy_us = 1e-3 * static_cast<double>(busy_ns);
  return {window.candidate, busy_us * window.weight / work, busy_us};
}

}  // namespace launchfit::detail::inline service
