#include <algorithm>
#include <cmath>
#include <numbers>

#include "tuning/search/point_searcher.hpp"
#include "tuning/search/transfer_prior.hpp"

namespace launchfit {
namespace detail::inline tuning {
namespace {

constexpr std::size_t most_modelled = 160;  ///< Fitting takes the cube of this.
constexpr std::size_t most_pending = 64;
constexpr std::size_t random_moves_when_cold = 4;
constexpr std::size_t led_results = 12;
constexpr std::size_t moves_before_polishing = 100;

/// Asking for more than the best score keeps a search from polishing its first find.
constexpr double margin_when_cold = 0.3;

/// With no history, scores below the median count for this much: how slow they are matters little.
constexpr float weight_of_slow_half = 0.2F;

// How much of the space one suggestion looks at.
constexpr std::size_t random_starts = 150;
constexpr std::size_t fastest_starts = 3;
constexpr std::size_t kept_runners_up = 40;
constexpr std::size_t most_polished = 16;
constexpr int climbing_steps = 4;
constexpr std::size_t most_neighbours = 96;
constexpr std::int32_t most_values_per_move = 32;

double expected_improvement(const Prediction& prediction, double best) {
  const double deviation = prediction.deviation;
  const double z = (prediction.mean - best) / deviation;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

/// Bayesian optimisation. It never lists the space: the most promising point is found by climbing
/// from random points, from the fastest so far, and from the last suggestion's runners-up.
class ModelSearcher final : public PointSearcher {
 public:
  explicit ModelSearcher(const SearchStart& start)
      : PointSearcher(start),
        encoder_(explorer_.model()),
        prior_(start.history, explorer_.model(), explorer_.first(), encoder_),
        process_(encoder_.axes().size(), prior_.runs()) {}

 protected:
  std::optional<Point> choose() override {
    std::optional<Point> point = opening_move();
    // The model needs no result: it then goes by the earlier runs, and keeps away from what is
    // pending.
    const bool can_model = (!known_.points.empty() || !pending_.empty()) &&
                           (prior_.runs() > 0 || taken_.size() >= random_moves_when_cold);
    if (!point && can_model) point = most_promising();
    if (!point) point = explorer_.draw(taken_, random_);
    if (point) pending_.push_back(*point);
    if (pending_.size() > most_pending) pending_.erase(pending_.begin());
    return point;
  }

  void learn(const Point& point, std::optional<double> time_us) override {
    std::erase(pending_, point);
    known_.add(point, time_us);
  }

 private:
  struct Rated {
    Point point;
    double promise = 0;
  };

  /// Earlier runs lead until there are some results. After that they may be what is holding the
  /// search back.
  [[nodiscard]] bool is_led() const {
    return prior_.runs() > 0 && known_.points.size() < led_results;
  }

  [[nodiscard]] std::optional<Point> opening_move() const {
    for (const Point& point : prior_.opening(/*is_blind=*/known_.points.size() < 2)) {
      if (!taken_.contains(point)) return point;
    }
    return std::nullopt;
  }

  [[nodiscard]] Features features_of(const Point& point) const {
    Features features = encoder_.encode(point);
    prior_.add_scores(point, features);
    return features;
  }

  /// Returns the score to beat.
  double fit(const std::vector<std::size_t>& chosen) {
    const std::vector<float> all_scores = rank_scores(known_.times);
    std::vector<Features> features;
    std::vector<float> scores;
    for (const std::size_t i : chosen) {
      features.push_back(features_of(known_.points[i]));
      const bool is_discounted = prior_.runs() == 0 && all_scores[i] < 0;
      scores.push_back(all_scores[i] * (is_discounted ? weight_of_slow_half : 1));
    }
    for (const Point& point : pending_) features.push_back(features_of(point));
    return process_.fit(features, scores, is_led() ? Trust::High : Trust::Low) +
           (prior_.runs() > 0 ? 0 : margin_when_cold);
  }

  /// Points that differ in one parameter, and some that differ in two for where constraints tie
  /// parameters together.
  void add_neighbours(const Point& centre, std::vector<Point>& points) {
    const SpaceModel& model = explorer_.model();
    std::vector<std::pair<std::size_t, std::int32_t>> moves;
    for (const std::size_t axis : encoder_.axes()) {
      const std::int32_t count = model.axes[axis].count;
      if (centre[axis] == absent) continue;
      for (std::int32_t i = 0; i < std::min(count, most_values_per_move); ++i) {
        moves.emplace_back(axis, count <= most_values_per_move ? i : near(centre[axis], count));
      }
    }
    std::ranges::shuffle(moves, random_);
    moves.resize(std::min(moves.size(), most_neighbours));
    for (const auto& [axis, position] : moves) {
      Point point = centre;
      model.move(point, axis, position, random_);
      bool is_valid = model.allows(point);
      for (int tries = 0; !is_valid && tries < 4; ++tries) {
        const auto& [other_axis, other_position] = moves[below(moves.size(), random_)];
        Point mended = point;
        model.move(mended, other_axis, other_position, random_);
        is_valid = model.allows(mended);
        if (is_valid) point = std::move(mended);
      }
      if (is_valid) points.push_back(std::move(point));
    }
  }

  /// Steps of every order of magnitude are equally likely.
  std::int32_t near(std::int32_t position, std::int32_t count) {
    const double step = std::pow(count, std::uniform_real_distribution{}(random_));
    const double moved = position + (below(2, random_) == 0 ? -1 : 1) * std::floor(step);
    return static_cast<std::int32_t>(std::clamp(moved, 0.0, count - 1.0));
  }

  /// Adds the new ones among `points` to `rated`, which stays sorted with the most promising first.
  void rate(std::vector<Point> points, double best, PointSet& seen, std::vector<Rated>& rated) {
    std::erase_if(points, [&](const Point& point) {
      return taken_.contains(point) || !seen.insert(point).second;
    });
    if (points.empty()) return;
    std::vector<Features> features;
    features.reserve(points.size());
    for (const Point& point : points) features.push_back(features_of(point));
    const std::vector<Prediction> predictions = process_.predict(features);
    for (std::size_t i = 0; i < points.size(); ++i) {
      rated.push_back({std::move(points[i]), expected_improvement(predictions[i], best)});
    }
    std::ranges::stable_sort(rated, std::greater{}, &Rated::promise);
  }

  /// An untried neighbour of the fastest point that has one. Ranks hide the last few percent, and
  /// noise blurs them, so the model alone can leave them unclaimed.
  std::optional<Point> polishing_move(const std::vector<std::size_t>& fastest_first) {
    std::vector<Point> points;
    for (std::size_t i = 0; i < std::min(fastest_first.size(), most_polished) && points.empty();
         ++i) {
      add_neighbours(known_.points[fastest_first[i]], points);
      std::erase_if(points, [&](const Point& point) { return taken_.contains(point); });
    }
    if (points.empty()) return std::nullopt;
    return *std::ranges::max_element(
        points, {}, [&](const Point& point) { return process_.mean(features_of(point)); });
  }

  std::optional<Point> most_promising() {
    const std::vector<std::size_t> chosen = known_.digest(most_modelled);
    const double best = fit(chosen);

    if (taken_.size() >= moves_before_polishing && taken_.size() % 2 == 0) {
      if (std::optional<Point> point = polishing_move(chosen)) return point;
    }

    std::vector<Point> points = std::exchange(runners_up_, {});
    for (std::size_t i = 0; i < random_starts; ++i) points.push_back(explorer_.draw(random_));
    const std::vector<Point>& favourites = prior_.favourites();
    std::ranges::sample(favourites, std::back_inserter(points), random_starts, random_);
    for (std::size_t i = 0; i < std::min(chosen.size(), fastest_starts); ++i) {
      add_neighbours(known_.points[chosen[i]], points);
    }
    PointSet seen;
    std::vector<Rated> rated;
    rate(std::move(points), best, seen, rated);
    PointSet climbed;
    for (int step = 0; step < climbing_steps; ++step) {
      const auto top = std::ranges::find_if(
          rated, [&](const Rated& other) { return !climbed.contains(other.point); });
      if (top == rated.end()) break;
      climbed.insert(top->point);
      std::vector<Point> neighbours;
      add_neighbours(top->point, neighbours);
      rate(std::move(neighbours), best, seen, rated);
    }
    if (rated.empty()) return std::nullopt;
    for (std::size_t i = 1; i < std::min(rated.size(), kept_runners_up); ++i)
      runners_up_.push_back(rated[i].point);
    return rated.front().point;
  }

  Encoder encoder_;
  TransferPrior prior_;
  GaussianProcess process_;
  TimedPoints known_;
  std::vector<Point> pending_;
  std::vector<Point> runners_up_;
};

}  // namespace
}  // namespace detail::inline tuning

std::unique_ptr<ISearcher> model_search(const SearchStart& start) {
  return std::make_unique<detail::ModelSearcher>(start);
}

}  // namespace launchfit
