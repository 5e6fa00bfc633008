#include "tuning/search/transfer_prior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t points_per_guesser = 64;
constexpr std::size_t favourites_per_run = 100;
constexpr std::size_t fewest_to_model = 8;

/// After this many opening moves the model does better, unless some run's best is nowhere near.
constexpr std::size_t shortest_opening = 2;
constexpr double least_later_gain = 0.9;

}  // namespace

std::optional<Point> nearest_point(const Parameters& parameters, const SpaceModel& model,
                                   const Point& fallback) {
  Point point(model.axes.size(), absent);
  bool shares_a_name = false;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (!model.exists(axis, point)) continue;
    const Value* const value = parameters.find(model.axes[axis].name);
    if (value == nullptr) {
      point[axis] = model.table ? absent : std::max(fallback[axis], 0);
      continue;
    }
    const std::optional<std::int32_t> position = model.axes[axis].find(*value);
    if (!position) return std::nullopt;
    point[axis] = *position;
    shares_a_name = true;
  }
  if (!shares_a_name) return std::nullopt;
  if (model.allows(point)) return point;
  if (!model.table) return std::nullopt;
  // A table does not say which parameters always exist.
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (point[axis] == absent) point[axis] = fallback[axis];
  }
  return model.allows(point) ? std::optional{point} : std::nullopt;
}

void TimedPoints::add(Point point, std::optional<double> time_us) {
  points.push_back(std::move(point));
  const bool is_time = time_us && *time_us > 0;
  times.push_back(is_time ? *time_us : std::numeric_limits<double>::infinity());
}

std::vector<std::size_t> TimedPoints::digest(std::size_t most) const {
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return times[i]; });
  if (order.size() <= most) return order;
  const std::size_t half = most / 2;
  for (std::size_t i = half; i < most; ++i) {
    order[i] = order[half + (i - half) * (order.size() - half) / (most - half)];
  }
  order.resize(most);
  return order;
}

TimedPoints translate(const History& history, const SpaceModel& model, const Point& fallback) {
  TimedPoints sample;
  for (const auto& [parameters, time_us] : history) {
    if (auto point = nearest_point(parameters, model, fallback))
      sample.add(*std::move(point), time_us);
  }
  return sample;
}

TransferPrior::TransferPrior(const std::vector<History>& histories, const SpaceModel& model,
                             const Point& fallback, const Encoder& encoder) {
  for (const History& history : histories) {
    const TimedPoints sample = translate(history, model, fallback);
    const bool has_time =
        std::ranges::any_of(sample.times, [](double time) { return std::isfinite(time); });
    if (has_time) add_run(sample, encoder);
    if (runs_.size() == most_histories) break;
  }
  choose_opening();
}

void TransferPrior::add_run(const TimedPoints& sample, const Encoder& encoder) {
  Run& run = runs_.emplace_back();
  const std::vector<float> scores = rank_scores(sample.times);
  const std::vector<std::size_t> fastest_first = sample.digest(sample.times.size());
  const double best = sample.times[fastest_first.front()];
  for (const std::size_t i : fastest_first) {
    const bool is_new =
        run.results.try_emplace(sample.points[i], Result{scores[i], best / sample.times[i]}).second;
    if (is_new && run.results.size() <= favourites_per_run && std::isfinite(sample.times[i])) {
      favourites_.push_back(sample.points[i]);
    }
  }
  if (sample.points.size() < fewest_to_model) return;
  ++modelled_runs_;
  std::vector<Features> features;
  std::vector<float> chosen_scores;
  for (const std::size_t i : sample.digest(points_per_guesser)) {
    features.push_back(encoder.encode(sample.points[i]));
    chosen_scores.push_back(scores[i]);
  }
  run.guesser = std::make_unique<GaussianProcess>(encoder.axes().size(), 0);
  run.guesser->fit(features, chosen_scores);
}

void TransferPrior::choose_opening() {
  std::vector<double> reached(runs_.size());
  const auto reached_with = [&](const Point& point) {
    std::vector<double> shares = reached;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const auto result = runs_[i].results.find(point);
      if (result != runs_[i].results.end())
        shares[i] = std::max(shares[i], result->second.share_of_best);
    }
    return shares;
  };
  const auto total_with = [&](const Point& point) {
    const std::vector<double> shares = reached_with(point);
    return std::accumulate(shares.begin(), shares.end(), 0.0);
  };
  while (!favourites_.empty()) {
    const Point& best = *std::ranges::max_element(favourites_, {}, total_with);
    const double gain = total_with(best) - std::accumulate(reached.begin(), reached.end(), 0.0);
    if (gain <= 0) break;
    if (opening_.size() < shortest_opening || gain > least_later_gain) ++short_opening_;
    reached = reached_with(best);
    opening_.push_back(best);
  }
}

void TransferPrior::add_scores(const Point& point, Features& features) const {
  for (const Run& run : runs_) {
    if (!run.guesser) continue;
    const auto result = run.results.find(point);
    features.push_back(result != run.results.end()
                           ? result->second.score
                           : static_cast<float>(run.guesser->mean(features)));
  }
}

}  // namespace launchfit::detail::inline tuning
