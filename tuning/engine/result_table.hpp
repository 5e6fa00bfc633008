#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "tuning/engine/trial.hpp"
#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// The latest trial of each configuration, and their ranking. Pointers to trials stay valid.
class ResultTable {
 public:
  /// Score, and position in `trials()`.
  using Ranking = std::set<std::pair<double, std::size_t>>;

  /// `first` is the default configuration, where there is one.
  ResultTable(Space space, std::optional<Parameters> first)
      : space_(std::move(space)), first_(std::move(first)) {}

  /// A later trial of a configuration replaces an earlier one, and voids the last final's verdict.
  /// One that is not in the space is ignored.
  void add(TrialRecord trial);

  /// In the order first tried.
  [[nodiscard]] const std::deque<TrialRecord>& trials() const { return trials_; }

  /// Of the trials that can win, best first. Twins are left out.
  [[nodiscard]] const Ranking& ranking() const { return ranking_; }

  /// The winner of the last final.
  [[nodiscard]] const std::optional<TrialRecord>& verdict() const { return verdict_; }

  [[nodiscard]] bool is_default(const Parameters& parameters) const { return parameters == first_; }
  [[nodiscard]] std::size_t count(TrialOutcome outcome) const;
  [[nodiscard]] std::size_t twins() const;
  [[nodiscard]] std::size_t contradictions() const;

  // Each of these is null if there is no such trial.
  [[nodiscard]] const TrialRecord* find(const Parameters& parameters) const;
  [[nodiscard]] const TrialRecord* of_default() const { return first_ ? find(*first_) : nullptr; }
  [[nodiscard]] const TrialRecord* leader() const;
  [[nodiscard]] const TrialRecord* twin_of(const std::string& launch_digest) const;
  /// The first with that outcome.
  [[nodiscard]] const TrialRecord* example(TrialOutcome outcome) const;
  /// Whose outputs the others must match: the default configuration, or else the first that ran.
  [[nodiscard]] const TrialRecord* reference() const;

 private:
  Space space_;
  std::optional<Parameters> first_;
  std::deque<TrialRecord> trials_;
  std::unordered_map<Point, std::size_t, PointHash> by_point_;
  std::unordered_map<std::string, const TrialRecord*> by_launch_;
  Ranking ranking_;
  const TrialRecord* first_measured_ = nullptr;
  std::optional<TrialRecord> verdict_;
};

}  // namespace launchfit::detail::inline tuning
