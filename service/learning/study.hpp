#pragma once

#include <cstdint>
#include <vector>

#include "profiles/src/progress_file.hpp"
#include "service/learning/checks.hpp"

namespace launchfit::detail {

/// What a lesson holds only while it is open: for a search, or for a check of what it found.
struct Study {
  enum class Purpose { Search, Check };

  Study(std::vector<CandidateSize> candidates, Purpose aim, int memory, bool crowded);

  [[nodiscard]] bool is_check() const { return purpose == Purpose::Check; }

  /// Whether it may be about to find that the size being served is slow.
  [[nodiscard]] bool is_a_safeguard() const {
    return is_check() || contest.has_untested_favourite();
  }

  /// Drops the samples, and judges by throughput from now on.
  void start_again_crowded();

  /// Lets a search go on from earlier samples, if they were taken as it takes its own.
  void recall(const SearchProgress& progress);

  /// The samples that it has taken itself. Empty unless they compare two sizes.
  [[nodiscard]] SampleRun own_samples() const;

  /// A launch's mean duration; 0 until one has been timed.
  [[nodiscard]] double mean_us() const {
    return timed_launches == 0 ? 0 : timed_us / static_cast<double>(timed_launches);
  }

  Contest contest;
  Purpose purpose;
  int dynamic_memory;  ///< The candidates are legal with this much, and so with less.
  bool is_crowded;     ///< Judged by throughput in turns, and not by each launch's duration.
  bool has_news = false;
  std::uint32_t serial = 0;  ///< Tells its launches from those of the lesson's earlier studies.
  /// For each candidate, its sizes as they were last launched, or else as they were handed out.
  std::vector<LaunchConfiguration> launched;

  std::int64_t look_ups = 0;
  std::int64_t credited_launches = 0;
  std::int64_t launches_with_other_sizes = 0;
  std::int64_t timed_launches = 0;
  double timed_us = 0;
  double traced_us_before = 0;  ///< Of all kernels, when it opened.
  bool is_worth_searching = false;
  int times_gone_ahead = 0;    ///< Of a search that was taking its turns.
  double unaffordable_us = 0;  ///< The risk of a trial that the budget could not bear; or 0.
  Clock::time_point last_unpaused{};
  double lost_us = 0;  ///< The contest's `time_lost`, as last charged to the budget.

  std::int64_t last_useful_launch = 0;  ///< By the count of all launches traced.
  Clock::time_point first_asked{};
  Clock::time_point last_asked{};
  /// Rises when its launches share the GPU with another stream's, and else falls.
  int overlaps = 0;
  Clock::time_point overlapping_since{};
};

}  // namespace launchfit::detail
