#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>

#include "service/learning/search_state.hpp"
#include "service/src/plan.hpp"

namespace launchfit::detail::inline service {

/// Why a search has ended before it was over.
enum class SetAsideReason { Unfinished, OutOfBudget, TooLittleTime, NeverLaunched, OtherSizes };

/// The learning of one kernel, on one GPU, for one range of usage and one class of sizes.
struct LearningTask {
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
    LaunchConfiguration launched{};  ///< `sizes`, as the program last launched them.
    bool is_provisional = false;     ///< It is the best so far of an unfinished search.
  };

  LearningTask(const Key& given, const LaunchConfiguration& first)
      : identity(given), before(first) {}
  [[nodiscard]] Key key() const { return identity; }
  [[nodiscard]] KernelId kernel() const { return identity.plan->id; }

  /// Takes up a band that an earlier run learned.
  void inherit(const Band& band);

  /// Starts from sizes that were learned for an idler GPU.
  void borrow(const LaunchConfiguration& sizes) { serve(sizes, Origin::Borrowed); }

  /// Takes up the samples that other processes saved.
  void recall(SearchProgress saved);

  /// Ends a search. With a result the task is then `Saving`, and this gives true. With none it is
  /// `Parked`. Unless the search was over, its samples are kept.
  bool end_search(const SearchState& ended, SetAsideReason reason, Clock::time_point now);

  /// From `Saving` to `Settled`, or to `Parked` if the result is provisional. In any other state it
  /// does nothing.
  void settle();

  /// Ends a check. If the size has failed, the task goes back to the baseline and is
  /// `Parked`, and this gives true.
  bool end_check(const SearchState& ended, Clock::time_point now);

  /// The GPU time that its result has saved since the last call.
  double take_savings_us();

  /// What serving its result from the first look-up would have saved.
  [[nodiscard]] double possible_savings_us() const {
    return saving_us_ * static_cast<double>(look_ups());
  }

  [[nodiscard]] std::int64_t look_ups() const {
    return unsettled_look_ups + schedule.total_look_ups();
  }

  const Key identity;
  std::atomic<State> state{State::Parked};
  std::atomic<std::int64_t> look_ups_to_open{0};
  std::atomic<std::int64_t> unsettled_look_ups{0};
  /// In place of what the plan serves, if it is not null. It lives as long as the task.
  std::atomic<const Launch*> served{nullptr};
  CheckSchedule schedule;

  // Under the learner's lock, as are the functions above that change anything.
  std::unique_ptr<SearchState> active;
  LaunchConfiguration before;    ///< What gains are measured against, as it was last launched.
  std::optional<Result> result;  ///< Of this run.
  std::int64_t launches = 0;
  const Band* inherited = nullptr;
  bool has_been_withdrawn = false;
  bool is_crowded = false;  ///< As its last search or check was.
  bool has_recalled = false;
  Clock::time_point first_opened_at{};
  double mean_us = 0;  ///< Of the launches in its last search or check.
  SetAsideReason stop_reason = SetAsideReason::Unfinished;
  SearchProgress progress;          ///< All the samples that its next search goes on from.
  ProgressUpdate progress_to_save;  ///< Without its key and build.

 private:
  void serve(const LaunchConfiguration& sizes, Origin origin);
  void plan_check(const LaunchConfiguration& sizes, const SearchCost& last, Clock::time_point now);
  void withdraw();
  void take_result(const SearchState& ended, Clock::time_point now);
  void plan_reopening(Clock::time_point now);
  void keep_samples(const SearchState& ended);
  void forget_samples();

  std::forward_list<Launch> ever_served_;
  double learned_time_us_ = 0;
  double saving_us_ = 0;  ///< Of one launch.
  std::int64_t look_ups_with_savings_taken_ = 0;
  int times_parked_ = 0;
  int recent_withdrawals_ = 0;
  int checks_passed_ = 0;
  bool is_in_doubt_ = false;
};

}  // namespace launchfit::detail::inline service
