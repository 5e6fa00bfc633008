#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profiles/src/progress_file.hpp"
#include "service/learning/batches.hpp"
#include "service/learning/checks.hpp"
#include "service/learning/trace_totals.hpp"

namespace launchfit::detail::inline service {

/// What a task holds only while it is open: for a search, or for a check of what it found.
struct SearchState {
  enum class Purpose { Search, Check };

  /// What a sample is.
  enum class Method {
    Alone,      ///< The duration of one launch that had the GPU to itself.
    Undecided,  ///< The GPU is shared, and the kernel's part of its time is not yet known.
    Batches,    ///< The `cost_under_load` of several launches, while other kernels vary too.
    Windows,    ///< The whole GPU's throughput, for a kernel that takes most of its time.
  };

  SearchState(std::vector<CandidateSize> candidates, Purpose aim, int memory, bool crowded);

  [[nodiscard]] bool is_check() const { return purpose == Purpose::Check; }

  /// Whether it tests the size that is being served, which the budget must never hold up.
  [[nodiscard]] bool is_a_safeguard() const {
    return is_check() || search.has_untested_favourite();
  }

  [[nodiscard]] bool is_crowded() const { return method != Method::Alone; }

  /// Drops the samples, since the GPU turns out to be shared.
  void start_again_crowded();

  /// Ends `Undecided` once it has seen enough. Call it with the GPU's load after each batch of
  /// times.
  void choose_method(const TraceTotals::Load& load);

  /// The GPU time that a launch among others is reckoned to have taken. Its `excess` undoes the
  /// discount for a small grid.
  [[nodiscard]] Timing cost_under_load(std::size_t candidate, double duration_us) const;

  /// The candidate was handed out but not run.
  void miss(std::size_t candidate);

  /// Lets a search go on from earlier samples, if they were taken as it takes its own.
  void recall(const SearchProgress& progress);

  /// The samples that it has taken itself. Empty unless they compare two sizes.
  [[nodiscard]] SampleRun own_samples() const;

  /// A launch's mean duration; 0 until one has been timed.
  [[nodiscard]] double mean_us() const {
    return timed_launches == 0 ? 0 : timed_us / static_cast<double>(timed_launches);
  }

  OnlineSearch search;
  Purpose purpose;
  int dynamic_memory;  ///< The candidates are legal with this much, and so with less.
  Method method;
  Batches batches;
  /// Where the choice of a method counts from: when its own launches began to come back.
  struct Mark {
    TraceTotals::Load load;
    std::int64_t timed_launches;
    double timed_us;
  };
  std::optional<Mark> mark;
  double overlap = 1;          ///< How many launches run at once, on average.
  double footprint_power = 0;  ///< How much a grid's part of the GPU counts against it.
  std::uint32_t serial =
      0;  ///< Tells its launches from those of the task's earlier searches and checks.
  /// For each candidate, its sizes as they were last launched, or else as they were handed out.
  std::vector<LaunchConfiguration> launched;

  std::int64_t look_ups = 0;
  std::int64_t credited_launches = 0;
  std::int64_t launches_with_other_sizes = 0;
  std::int64_t timed_launches = 0;
  double timed_us = 0;
  double traced_us_before = 0;  ///< Of all kernels on its GPU, when it opened.
  bool is_worth_searching = false;
  double unaffordable_us = 0;  ///< The risk of a trial that the budget could not bear; or 0.
  Clock::time_point last_unpaused{};
  double lost_us = 0;  ///< The search's `time_lost`, as last charged to the budget.

  std::int64_t last_useful_launch = 0;  ///< By the count of all launches traced.
  Clock::time_point first_asked{};
  Clock::time_point last_asked{};
  /// Rises when its launches share the GPU with another stream's, and else falls.
  int overlaps = 0;
  Clock::time_point overlapping_since{};
};

}  // namespace launchfit::detail::inline service
