#pragma once

#include "survey/candidate.hpp"
#include "survey/replayer.hpp"

namespace launchfit::detail::inline survey {

/// With so many changed words, a size that loses a part of the work cannot match by luck.
inline constexpr words::Count telling_words = 256;

/// Tries size rules on all of one kernel's captured launches, and remembers what came of each.
class Experiments {
 public:
  explicit Experiments(IReplayer& replayer) : replayer_(replayer) {}

  [[nodiscard]] const std::vector<ReplayedLaunch>& launches() const { return replayer_.launches(); }
  /// The one with the most threads, whose sizes are shown as the kernel's own.
  [[nodiscard]] const ReplayedLaunch& largest() const;

  [[nodiscard]] CheckResult on_launch(std::size_t launch, const SizeRule& rule);
  /// The first result that is not the same as the own sizes', if there is one.
  [[nodiscard]] CheckResult on_all(const SizeRule& rule);
  [[nodiscard]] bool agrees(const SizeRule& rule) { return on_all(rule).is_same(); }

  /// Whether that launch takes clearly longer by `slow` than by `fast`.
  [[nodiscard]] bool takes_longer(std::size_t launch, const SizeRule& slow, const SizeRule& fast);

  /// The sign of a loop over the grid. A kernel that has none can only get faster with fewer
  /// blocks.
  bool is_slower_with_few_blocks(std::size_t launch);

  /// For each rule and round, the weighted sum over the launches. Empty if any fails.
  [[nodiscard]] std::vector<std::vector<double>> times_us(std::span<const SizeRule> rules,
                                                          int rounds);

  /// Each fault or hang costs a new worker, so a search that has met a few should end.
  [[nodiscard]] int lost_workers() const { return lost_workers_; }
  /// Whether any result that counts as the same differed by rounding.
  [[nodiscard]] bool needed_rounding() const { return needed_rounding_; }
  [[nodiscard]] std::size_t checks() const { return results_.size(); }

 private:
  struct Result {
    std::size_t launch;
    Launch sizes;
    CheckResult result;
  };

  IReplayer& replayer_;
  std::vector<Result> results_;
  int lost_workers_ = 0;
  bool needed_rounding_ = false;
};

/// How many blocks of that size the GPU holds at once; 0 if it cannot run them.
int resident_blocks_of(const KernelRoom& room, std::int64_t threads);

}  // namespace launchfit::detail::inline survey
