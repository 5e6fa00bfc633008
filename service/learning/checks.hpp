#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "service/learning/online_search.hpp"

// A learned size is right only for the work that it was learned on. A check is a short
// `OnlineSearch` between it, as the incumbent, and the baseline: the program's own sizes, or else
// the occupancy size.

namespace launchfit::detail::inline service {

using Clock = std::chrono::steady_clock;

/// The two sizes, or one if they are the same.
std::vector<CandidateSize> check_candidates(const Fit& learned, Fit baseline);

enum class CheckVerdict {
  Holds,
  Doubtful,  ///< The baseline won narrowly, or the time has changed a lot. Noise can do both.
  Fails,
};

/// `learned_time_us` is 0 where it is not known. `check` must have a result.
CheckVerdict verdict_of(const OnlineSearch& check, double learned_time_us);

/// What a search cost the program.
struct SearchCost {
  std::int64_t look_ups = 0;
  double launches_lost = 0;
  Clock::duration elapsed{};
};

/// Whether a change of work could make a size slow while the look-ups hardly slow down. That is so
/// with no problem size, for a grid that is smaller than the occupancy size's or has many more
/// blocks.
enum class Exposure { Low, High };

/// When a size's next check is due: after so many look-ups, or once they have fallen well behind
/// their usual pace, as they do when the work grows. Takes no lock.
class CheckSchedule {
 public:
  enum class Due {
    No,
    WithOthers,
    Routine,
    Urgent,  ///< The look-ups have fallen behind, or the size has yet to pass a check.
  };

  /// Counts a look-up. `round` rises whenever any size's check is due. Sizes that are halfway to
  /// theirs then join in, so that tracing is on for all at once. A check stays due until it is
  /// planned again.
  Due count_look_up(std::uint32_t round);

  /// Spaces checks by what the last search cost.
  void plan(const SearchCost& last, Exposure exposure, Clock::time_point now);

  void plan_after(std::int64_t look_ups);

  /// Puts off a check that is due. The pace is still watched.
  void postpone();

  /// Whether look-ups have fallen well behind the pace of the last search. Call it for each, with
  /// their running count.
  bool has_fallen_behind(std::int64_t count);

  /// All that `count_look_up` has counted.
  [[nodiscard]] std::int64_t total_look_ups() const { return earlier_look_ups_ + look_ups_; }

 private:
  static constexpr std::int64_t look_ups_to_a_reading = 16;

  std::atomic<std::int64_t> earlier_look_ups_{0};
  std::atomic<std::int64_t> look_ups_{0};
  std::atomic<std::int64_t> period_{look_ups_to_a_reading};
  std::atomic<Clock::time_point> planned_at_{};
  std::atomic<Clock::duration> slow_pace_{};  ///< For one look-up. 0 where the pace is not known.
  std::atomic<Clock::duration> slack_{};
  std::atomic<Clock::time_point> due_at_{};
  std::atomic<std::uint32_t> round_{0};
  std::atomic<Due> due_{Due::No};
};

}  // namespace launchfit::detail::inline service
