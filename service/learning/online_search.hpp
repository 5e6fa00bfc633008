#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <vector>

#include "service/learning/candidates.hpp"
#include "service/learning/pooling.hpp"

namespace launchfit::detail::inline service {

/// How many samples a search may take.
struct Budget {
  int search = 0;
  int confirmation = 0;  ///< For each of the two finalists.
  /// Whether the incumbent is the safe choice, which rare long launches of another must not
  /// displace.
  bool guards_incumbent = true;
};

inline constexpr Budget budget_in_launches{640, 150};
inline constexpr Budget budget_in_windows{140, 20};
inline constexpr Budget budget_of_a_check{24, 12, false};

/// A time, and the logarithm of its problem's size where that is known.
struct Timing {
  double time = 0;
  float log_items = 0;
  float excess = 0;  ///< As in a `Sample`.
};

/// Finds the fastest candidate from noisy times that arrive late or never. It reads no clock and
/// calls no CUDA, and is for one thread at a time.
///
/// The search tries the seeds, then the neighbours of whatever leads, and repeats those that could
/// still be best. The leader replaces the incumbent only if its lead holds in fresh, shuffled
/// samples, which neither its own selection nor drift can have biased. A favourite is held
/// to the same test, unless it has the benefit of the doubt: then a lead of one standard error will
/// do.
class OnlineSearch {
 public:
  static constexpr std::size_t incumbent = 0;

  OnlineSearch(std::vector<CandidateSize> candidates, Budget budget, unsigned seed);

  /// Goes on from samples that earlier runs took, oldest run first. They guide the search once the
  /// incumbent has been timed afresh, and count towards its budget.
  void recall(std::vector<std::vector<Sample>> runs);

  void set_budget(Budget budget) { budget_ = budget; }

  /// The search does not go on for the sake of a smaller gain, as a fraction of the time.
  void set_indifference(double gain) { indifference_ = gain; }

  /// What to run next. While there is nothing to ask until more times arrive, that is `best()`.
  std::size_t next();

  void add(std::size_t candidate, const Timing& timing);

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

  /// Whether enough has happened since the last review to be worth another.
  [[nodiscard]] bool needs_review() const;

  /// A review is slow, so it can be made on a copy while this search goes on serving. Until
  /// `adopt` is given that copy, only `next` and `discard` may change this one.
  [[nodiscard]] OnlineSearch copy_for_review();
  void adopt(OnlineSearch reviewed);

  [[nodiscard]] bool is_over() const { return phase_ == Phase::Over; }

  /// What would be served with no search: the favourite if there is one, and else the incumbent.
  [[nodiscard]] std::size_t usual() const { return usual_; }

  /// `usual()`, unless that has proved slower than the incumbent or another is faster beyond doubt.
  [[nodiscard]] std::size_t best() const { return best_; }

  /// Whether its favourite has yet to be timed against the incumbent.
  [[nodiscard]] bool has_untested_favourite() const {
    return usual_ != incumbent && !is_over() && lacks_first_samples();
  }

  /// The incumbent's time over that of `best()`, where there is a result. It comes from the
  /// confirmation, or else errs on the low side.
  [[nodiscard]] double gain() const;

  /// Whether a job that ends now should keep `best()`.
  [[nodiscard]] bool has_result() const;

  /// For a candidate that has samples, as `best()` and the incumbent do when there is a result.
  [[nodiscard]] double time(std::size_t candidate) const;

  /// What its trials have cost beyond the incumbent's time, in launches of the incumbent.
  [[nodiscard]] double launches_lost() const;

  /// The part of the time spent that the faster of `usual()` and the incumbent would not have
  /// taken. It may be negative.
  [[nodiscard]] double time_lost() const;

  /// How many times are awaited of candidates that may be slow.
  [[nodiscard]] int awaited_trials() const;

  /// At equal problem size, and without those that were recalled.
  [[nodiscard]] std::vector<Sample> samples() const {
    return at_equal_size(samples_, candidates_.size());
  }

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

  /// What has happened while a copy is under review.
  struct Meanwhile {
    std::vector<std::size_t> asked;
    std::vector<std::size_t> discarded;
  };

  void note_asked(std::size_t candidate);
  void review_search();
  void review_confirmation(std::span<const Sample> samples);
  void end_search();
  void confirm(std::size_t finalist);
  void fall_back();
  void finish(std::size_t winner);
  void ask_for_first_samples();
  void forget_lost_times();
  [[nodiscard]] bool lacks_first_samples() const;
  [[nodiscard]] bool has_enough_repeats() const;
  [[nodiscard]] bool needs_many_samples() const;
  [[nodiscard]] Lead lead_of(std::size_t challenger) const;
  [[nodiscard]] bool has_proved_slower(std::size_t candidate) const;
  [[nodiscard]] bool favourite_may_stay() const;
  [[nodiscard]] std::vector<std::size_t> ranking() const;
  [[nodiscard]] std::vector<std::size_t> untried(const std::vector<std::size_t>& ranked) const;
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
  Estimates estimates_;             ///< With the earlier samples.
  Estimates own_;                   ///< Without them.
  std::optional<Meanwhile> meanwhile_;
  Budget budget_;
  std::minstd_rand random_;
  Phase phase_ = Phase::Search;
  std::size_t usual_ = incumbent;
  std::size_t leader_ = incumbent;
  std::size_t best_ = incumbent;
  std::size_t fresh_from_ = 0;  ///< The confirmation's first sample.
  double indifference_ = 0;
  double claimed_gain_ = 0;
  double confirmed_gain_ = 0;  ///< 0 until a confirmation has held.
  int recalled_trials_ = 0;
  int asked_ = 0;
  int handed_out_ = 0;
  int answered_ = 0;
  int news_ = 0;  ///< Since the last review.
};

}  // namespace launchfit::detail::inline service
