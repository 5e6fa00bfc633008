#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "tools/tune/record.hpp"
#include "tuning/space/model.hpp"

namespace launchfit::tools {

/// Where the tuning stands. The journal has the details, so this keeps little of each result.
class Standings {
 public:
  struct Standing {
    Fate fate = Fate::Measured;
    double time_us = 0;
    double score_us = 0;
    double error = -1;
    std::size_t line = 0;  ///< In the journal.
  };

  explicit Standings(detail::Point default_point) : default_(std::move(default_point)) {}

  /// A later record of a point replaces an earlier one, and any but a final voids the last final.
  void add(const detail::Point& point, const Record& record, std::size_t line);

  /// Null if it has no result.
  [[nodiscard]] const Standing* find(const detail::Point& point) const;

  /// The first with that `Record::launch`, or null.
  [[nodiscard]] const detail::Point* twin_of(const std::string& launch) const;

  [[nodiscard]] const detail::Point& default_point() const { return default_; }

  /// These two are null until one has been measured.
  [[nodiscard]] const detail::Point* leader() const;
  /// Whose outputs the others must match: the default configuration, or else the first that ran.
  [[nodiscard]] const detail::Point* reference() const;

  /// The best few that are close to the leader, best first.
  [[nodiscard]] std::vector<detail::Point> finalists() const;

  [[nodiscard]] const std::optional<Record>& verdict() const { return verdict_; }
  [[nodiscard]] std::size_t size() const { return results_.size(); }
  [[nodiscard]] std::size_t twins() const { return twins_; }
  [[nodiscard]] std::size_t count(Fate fate) const {
    return counts_.at(static_cast<std::size_t>(fate));
  }

  /// The first with that fate, or null.
  [[nodiscard]] const Record* example(Fate fate) const;

 private:
  [[nodiscard]] bool is_measured(const detail::Point& point) const;

  detail::Point default_;
  std::unordered_map<detail::Point, Standing, detail::PointHash> results_;
  // These point to its keys.
  std::unordered_map<std::string, const detail::Point*> by_launch_;
  std::set<std::tuple<double, std::size_t, const detail::Point*>> ranking_;
  const detail::Point* first_measured_ = nullptr;

  std::array<std::size_t, fates.size()> counts_{};
  std::size_t twins_ = 0;
  std::map<Fate, Record> examples_;
  std::optional<Record> verdict_;
};

}  // namespace launchfit::tools
