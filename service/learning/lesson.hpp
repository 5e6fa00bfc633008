#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>

#include "service/learning/checks.hpp"
#include "service/src/plan.hpp"

namespace launchfit::detail {

/// What a lesson holds only while it is open: for a search, or for a check of what it found.
struct Study {
  enum class Purpose { Search, Check };

  Study(std::vector<CandidateSize> candidates, Purpose aim, int memory, bool crowded)
      : contest(make_contest(std::move(candidates), aim, crowded)),
        purpose(aim),
        dynamic_memory(memory),
        is_crowded(crowded) {}

  static Contest make_contest(std::vector<CandidateSize> candidates, Purpose aim, bool crowded) {
    const Budget search = crowded ? budget_in_windows : budget_in_launches;
    return {std::move(candidates), aim == Purpose::Check ? budget_of_a_check : search, 1};
  }

  [[nodiscard]] bool is_check() const { return purpose == Purpose::Check; }

  Contest contest;
  Purpose purpose;
  int dynamic_memory;  ///< The candidates are legal with this much, and so with less.
  bool is_crowded;     ///< Judged by throughput in turns, and not by each launch's duration.
  bool has_news = false;
  std::uint32_t serial = 0;  ///< Tells its launches from those of the lesson's earlier studies.
  std::int64_t look_ups = 0;
  std::int64_t last_useful_launch = 0;  ///< By the count of all launches traced.
  Clock::time_point first_asked{};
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
    Parked,  ///< Serves what it starts from, until it has been asked for often enough.
    Open,
    Saving,   ///< Has its result, which is on its way to the output file.
    Settled,  ///< Serves its result, until a check is due.
  };

  struct Result {
    LaunchConfiguration sizes{};
    double time_us = 0;
    double time_before_us = 0;
  };

  Lesson(const Key& given, const LaunchConfiguration& first) : subject(given), before(first) {}
  [[nodiscard]] Key key() const { return subject; }
  [[nodiscard]] KernelId kernel() const { return subject.plan->id; }

  /// Takes up a band that an earlier run learned.
  void inherit(const Band& band);

  /// Ends a search that has a result. The lesson is then `Saving`.
  void take_result(const Study& ended, Clock::time_point now);

  /// From `Saving` to `Settled`. In any other state it does nothing.
  void settle();

  /// Ends a check. If the size has failed, the lesson goes back to the occupancy size and is
  /// `Parked`, and this gives true.
  bool end_check(const Study& ended, Clock::time_point now);

  /// Ends a search that has no result.
  void park();

  const Key subject;
  std::atomic<State> state{State::Parked};
  std::atomic<std::int64_t> look_ups_to_open{0};
  /// In place of what the plan serves, if it is not null. It lives as long as the lesson.
  std::atomic<const Launch*> served{nullptr};
  CheckSchedule schedule;

  // Under the learner's lock, as are the functions above that change anything.
  std::unique_ptr<Study> study;
  LaunchConfiguration before;
  std::optional<Result> result;  ///< Of this run.
  std::int64_t launches = 0;
  const Band* inherited = nullptr;
  bool has_been_withdrawn = false;
  bool is_crowded = false;  ///< As its last study was.

 private:
  void serve(const LaunchConfiguration& sizes, Origin origin);
  void plan_check(const LaunchConfiguration& sizes, const ContestCost& last, Clock::time_point now);
  void withdraw();

  std::forward_list<Launch> ever_served_;
  double learned_time_us_ = 0;
  int times_parked_ = 0;
  int recent_withdrawals_ = 0;
  int checks_passed_ = 0;
  bool is_in_doubt_ = false;
};

}  // namespace launchfit::detail
