#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include <launchfit/search.hpp>
#include "tuning/search/encoder.hpp"

namespace launchfit::detail::inline tuning {

inline constexpr std::size_t most_histories = 16;

/// Points and their times. A failure's time is infinite.
struct TimedPoints {
  std::vector<Point> points{};
  std::vector<double> times{};

  void add(Point point, std::optional<double> time_us);

  /// The positions of at most `most` points: the fastest half of that, and an even spread of the
  /// rest. The fastest comes first.
  [[nodiscard]] std::vector<std::size_t> digest(std::size_t most) const;
};

/// Parameters that the space lacks are ignored, and those that are not given take their values from
/// `fallback`. Nothing if the result is not in the space.
std::optional<Point> nearest_point(const Parameters& parameters, const SpaceModel& model,
                                   const Point& fallback);

/// The part of a history that has such points.
TimedPoints translate(const History& history, const SpaceModel& model, const Point& fallback);

/// What earlier runs say of a space's points.
class TransferPrior {
 public:
  TransferPrior(const std::vector<History>& histories, const SpaceModel& model,
                const Point& fallback, const Encoder& encoder);

  /// Those with enough results to score any point.
  [[nodiscard]] std::size_t runs() const { return modelled_runs_; }

  /// A few points, such that each run had one of them near its best. A search that has no results
  /// to go by yet gets more, up to the very best of each run.
  [[nodiscard]] std::span<const Point> opening(bool is_blind) const {
    return std::span{opening_}.first(is_blind ? opening_.size() : short_opening_);
  }

  /// The runs' best points.
  [[nodiscard]] const std::vector<Point>& favourites() const { return favourites_; }

  /// Appends each such run's score for the point, which is a model's guess if that run did not try
  /// it.
  void add_scores(const Point& point, Features& features) const;

 private:
  struct Result {
    float score = 0;
    double share_of_best = 0;
  };
  struct Run {
    std::unordered_map<Point, Result, PointHash> results;
    std::unique_ptr<GaussianProcess> guesser;
  };

  void add_run(const TimedPoints& sample, const Encoder& encoder);
  void choose_opening();

  std::deque<Run> runs_;
  std::size_t modelled_runs_ = 0;
  std::vector<Point> favourites_;
  std::vector<Point> opening_;
  std::size_t short_opening_ = 0;
};

}  // namespace launchfit::detail::inline tuning
