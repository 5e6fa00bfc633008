#pragma once

#include "tuning/engine/engine.hpp"

namespace launchfit::detail::inline tuning {

/// Looks results up in place of measuring them.
class RecordedEvaluator final : public IEvaluator {
 public:
  /// Gives a configuration's trial, with its score.
  using LookUp = std::function<TrialRecord(const Parameters&)>;

  /// It takes `group` configurations at a time, and pauses for `seconds_each` after each.
  RecordedEvaluator(LookUp look_up, std::size_t group, double seconds_each = 0)
      : look_up_(std::move(look_up)), group_(group), seconds_each_(seconds_each) {}

  [[nodiscard]] std::size_t capacity() const override { return group_; }
  void submit(const std::vector<Parameters>& group, Engine& engine) override;
  void submit_final(const std::vector<Parameters>& finalists, Engine& engine) override;

 private:
  LookUp look_up_;
  std::size_t group_;
  double seconds_each_;
};

/// Recorded results, ready for any number of searches.
class Recording {
 public:
  /// Of a repeated configuration, the fastest time counts. Throws ArgumentError if there is none.
  explicit Recording(const History& recorded);

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] double optimum_us() const { return optimum_us_; }

  [[nodiscard]] Replay replay(const SearchOptions& options, std::size_t group) const;

 private:
  Space space_;
  std::unordered_map<Point, double, PointHash> times_;  ///< Of those that ran.
  double optimum_us_ = 0;
};

}  // namespace launchfit::detail::inline tuning
