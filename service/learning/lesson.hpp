#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>

#include "service/learning/contest.hpp"
#include "service/src/plan.hpp"

namespace launchfit::detail {

using Clock = std::chrono::steady_clock;

/// What a lesson holds only while it is open.
struct Study {
  Study(std::vector<CandidateSize> candidates, KernelId id, int memory, bool crowded)
      : contest(make_contest(std::move(candidates), crowded)),
        kernel(id),
        dynamic_memory(memory),
        is_crowded(crowded) {}

  static Contest make_contest(std::vector<CandidateSize> candidates, bool crowded) {
    return {std::move(candidates), crowded ? budget_in_windows : budget_in_launches, 1};
  }

  Contest contest;
  KernelId kernel;
  int dynamic_memory;  ///< The candidates are legal with this much, and so with less.
  bool is_crowded;     ///< Judged by throughput in turns, and not by each launch's duration.
  bool has_news = false;
  Clock::time_point last_asked{};
  /// Rises when its launches share the GPU with another stream's, and else falls.
  int overlaps = 0;
  Clock::time_point overlapping_since{};
};

/// The learning of one kernel, on one GPU, for one range of usage and one class of sizes.
struct Lesson {
  struct Key {
    const Plan* plan = nullptr;
    Cell cell{};
    [[nodiscard]] std::uint64_t hash() const {
      return reinterpret_cast<std::uintptr_t>(plan) + (cell.number() << 44U);
    }
    bool operator==(const Key&) const = default;
  };

  enum class State {
    Parked,  ///< Serves what it started from, until it has been asked for often enough.
    Open,
    Saving,   ///< Has its result, which is on its way to the output file.
    Settled,  ///< Never changes again.
  };

  struct Result {
    Fit fit{};
    int dynamic_memory = 0;
    double time_us = 0;
    double time_before_us = 0;
  };

  Lesson(const Key& given, const LaunchConfiguration& first) : subject(given), before(first) {}
  [[nodiscard]] Key key() const { return subject; }

  const Key subject;
  const LaunchConfiguration before;
  std::atomic<State> state{State::Parked};
  std::atomic<std::int64_t> look_ups_to_open{0};
  Result result{};  ///< Written once, before the state says so.

  // Under the learner's lock.
  std::unique_ptr<Study> study;
  std::int64_t launches = 0;
  int times_parked = 0;
};

}  // namespace launchfit::detail
