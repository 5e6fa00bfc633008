#pragma once

#include <cstddef>
#include <random>
#include <vector>

#include "service/learning/candidates.hpp"
#include "service/learning/pooling.hpp"

namespace launchfit::detail {

/// How many samples a contest may take.
struct Budget {
  int search = 0;
  int confirmation = 0;  ///< For each of the two finalists.
};

inline constexpr Budget budget_in_launches{640, 150};
inline constexpr Budget budget_in_windows{140, 20};
inline constexpr Budget budget_of_a_check{24, 12};

/// Finds the fastest candidate from noisy times that arrive late or never. It reads no clock and
/// calls no CUDA, and is for one thread at a time.
///
/// The search tries the seeds, then the neighbours of whatever leads, and repeats those that could
/// still be best. The leader replaces the incumbent only if its lead holds in fresh, shuffled
/// samples, which neither its own selection nor drift can have biased.
class Contest {
 public:
  static constexpr std::size_t incumbent = 0;

  Contest(std::vector<CandidateSize> candidates, Budget budget, unsigned seed);

  /// Goes on from samples that earlier runs took, oldest run first. They guide the search once the
  /// incumbent has been timed afresh, and count towards its budget.
  void recall(std::vector<std::vector<Sample>> runs);

  /// What to run next. While there is nothing to ask until more times arrive, that is `best()`.
  std::size_t next();

  void add(std::size_t candidate, double time);

  /// The candidate was handed out but not run. After a few of these it is no longer asked for.
  void discard(std::size_t candidate);

  /// It ran, but its time says nothing. It will be asked for again.
  void defer(std::size_t candidate);

  /// No time that is awaited will come. Those candidates will be asked for again.
  void defer_all();

  /// Counts time for which the GPU ran the candidate, whether or not that gave a sample.
  void spend(std::size_t candidate, double time) { records_[candidate].spent += time; }

  /// Decides what to ask next. Call it after each batch of times.
  void review();

  [[nodiscard]] bool is_over() const { return phase_ == Phase::Over; }

  /// The incumbent, unless another is faster beyond doubt.
  [[nodiscard]] std::size_t best() const { return best_; }

  /// Whether a job that ends now should keep `best()`.
  [[nodiscard]] bool has_result() const;

  /// For a candidate that has samples, as `best()` and the incumbent do when there is a result.
  [[nodiscard]] double time(std::size_t candidate) const;

  /// What its trials have cost beyond the incumbent's time, in launches of the incumbent.
  [[nodiscard]] double launches_lost() const;

  /// The part of the time spent that the incumbent would not have taken. It may be negative.
  [[nodiscard]] double time_lost() const;

  /// What gains are measured against: the candidate that `is_reference` if it has been timed, and
  /// else the incumbent.
  [[nodiscard]] std::size_t reference() const;

  /// How many times are awaited of candidates that may be slow.
  [[nodiscard]] int awaited_trials() const;

  /// Without those that were recalled.
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

  [[nodiscard]] const std::vector<CandidateSize>& candidates() const { return candidates_; }

 private:
  enum class Phase { Search, Confirmation, Over };

  struct Record {
    int kept = 0;
    int awaited = 0;
    int discarded = 0;
    int handed_out_at = 0;  ///< Its latest place among all that were handed out.
    double spent = 0;
  };

  void review_search();
  void review_confirmation();
  void end_search();
  void forget_lost_times();
  [[nodiscard]] std::vector<std::size_t> ranking() const;
  [[nodiscard]] std::vector<std::size_t> newcomers(const std::vector<std::size_t>& ranked) const;
  [[nodiscard]] std::vector<std::size_t> rivals(const std::vector<std::size_t>& ranked) const;
  [[nodiscard]] bool is_beyond_a_loser(std::size_t candidate,
                                       const std::vector<std::size_t>& ranked) const;
  [[nodiscard]] bool is_askable(std::size_t candidate) const;
  [[nodiscard]] int samples_lacking(std::size_t candidate) const;
  [[nodiscard]] Estimates estimates_of(std::span<const Sample> samples) const;
  void ask(const std::vector<std::size_t>& trials);

  std::vector<CandidateSize> candidates_;
  std::vector<Record> records_;
  std::vector<Sample> samples_;
  EarlierSamples earlier_;
  std::vector<std::size_t> queue_;  ///< The next is at the back.
  Estimates estimates_;
  Budget budget_;
  std::minstd_rand random_;
  Phase phase_ = Phase::Search;
  std::size_t leader_ = incumbent;
  std::size_t best_ = incumbent;
  std::size_t fresh_from_ = 0;  ///< The confirmation's first sample.
  double claimed_gain_ = 0;
  int recalled_trials_ = 0;
  int asked_ = 0;
  int handed_out_ = 0;
  int answered_ = 0;
};

}  // namespace launchfit::detail
