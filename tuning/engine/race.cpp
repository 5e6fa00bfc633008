#include "tuning/engine/race.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace launchfit::detail::inline tuning {
namespace {

/// One slow round may be the host's doing, so it takes a far larger lag.
constexpr double lag_after_one_round = 4;
constexpr double lag_in_every_round = 1.2;

constexpr double deviations_of_evidence = 3.5;
constexpr double most_lag_in_a_tie = 1.005;
constexpr double most_lag_of_incumbent = 1.1;

constexpr int rounds_between_reviews = 8;
constexpr int most_extension = 4;
constexpr double precise_enough = 0.002;

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<std::size_t>(std::floor(place))],
                   values[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
}

/// `leads` holds each round's best time.
bool is_clear_loser(const Samples& samples, std::span<const double> leads) {
  const double lag = leads.size() == 1 ? lag_after_one_round : lag_in_every_round;
  return std::ranges::equal(samples.values, leads,
                            [&](double time, double lead) { return time > lag * lead; });
}

/// How much slower one candidate is than another, as a logarithm.
struct Gap {
  double mean = 0;
  double error = 0;

  [[nodiscard]] bool is_sure() const { return mean > deviations_of_evidence * error; }
};

/// Winsorised as in Yuen's test, so that a few disturbed rounds cannot sway it.
Gap gap_between(const Samples& samples, const Samples& fastest) {
  std::vector<double> gaps(std::min(samples.values.size(), fastest.values.size()));
  for (std::size_t i = 0; i < gaps.size(); ++i)
    gaps[i] = std::log(samples.values[i] / fastest.values[i]);
  std::ranges::sort(gaps);
  const std::size_t cut = gaps.size() / 10;
  const double least = gaps[cut];
  const double most = gaps[gaps.size() - 1 - cut];
  for (double& gap : gaps) gap = std::clamp(gap, least, most);
  const auto count = static_cast<double>(gaps.size());
  const double kept = count - 2 * static_cast<double>(cut);
  const double mean = std::accumulate(gaps.begin(), gaps.end(), 0.0) / count;
  double squares = 0;
  for (const double gap : gaps) squares += (gap - mean) * (gap - mean);
  return {mean, kept < 4 ? 0 : std::sqrt(squares / (kept * (kept - 1)))};
}

bool can_win(const Samples& samples) {
  return !samples.has_failed && !samples.is_dropped && !samples.values.empty();
}

const Samples* fastest_of(std::span<const Samples> all, Statistic statistic) {
  const Samples* fastest = nullptr;
  for (const Samples& samples : all) {
    if (can_win(samples) && (fastest == nullptr || ratio_of(samples, *fastest, statistic) < 1))
      fastest = &samples;
  }
  return fastest;
}

/// Drops the candidates that are surely slower. True if more rounds could still change the result.
bool review(std::vector<Samples>& all, Statistic statistic) {
  const Samples* const fastest = fastest_of(all, statistic);
  bool is_open = false;
  for (Samples& samples : all) {
    if (!can_win(samples)) continue;
    const Gap gap = gap_between(samples, *fastest);
    samples.is_dropped = &samples != all.data() && gap.is_sure();
    is_open = is_open || (!gap.is_sure() && gap.error > precise_enough);
  }
  return is_open;
}

}  // namespace

std::vector<Samples> run_race(const Race& race, Random& random) {
  std::vector<Samples> all(race.candidates);
  std::vector<std::size_t> order(race.candidates);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::vector<double> leads;
  bool is_open = false;
  for (int round = 0; !order.empty() && round < race.rounds * (is_open ? most_extension : 1);
       ++round) {
    if (round % 2 == 0) {
      std::ranges::shuffle(order, random);
    } else {
      std::ranges::reverse(order);
    }
    double& lead = leads.emplace_back(std::numeric_limits<double>::infinity());
    for (const std::size_t i : order) {
      if (race.must_stop()) return all;
      const std::optional<double> time = race.measure(i);
      all[i].has_failed = !time;
      if (!time) continue;
      all[i].values.push_back(*time);
      lead = std::min(lead, *time);
    }
    for (const std::size_t i : order) {
      all[i].is_dropped = i != 0 && round + 1 < race.rounds && is_clear_loser(all[i], leads);
    }
    if (race.is_final && (round + 1) % rounds_between_reviews == 0)
      is_open = review(all, race.statistic);
    std::erase_if(order, [&](std::size_t i) { return all[i].is_dropped || all[i].has_failed; });
    if (!race.is_final && race.candidates > 1 && order == std::vector<std::size_t>{0}) break;
  }
  return all;
}

double reduce(std::span<const double> times, Statistic statistic) {
  return quantile({times.begin(), times.end()}, statistic == Statistic::Median ? 0.5 : 0);
}

double spread_of(std::span<const double> times) {
  const std::vector<double> values{times.begin(), times.end()};
  return (quantile(values, 0.75) - quantile(values, 0.25)) / quantile(values, 0.5);
}

std::optional<double> ratio_of(const Samples& samples, const Samples& other, Statistic statistic) {
  const std::size_t rounds = std::min(samples.values.size(), other.values.size());
  if (rounds == 0) return std::nullopt;
  if (statistic == Statistic::Minimum) {
    return reduce(std::span{samples.values}.first(rounds), statistic) /
           reduce(std::span{other.values}.first(rounds), statistic);
  }
  std::vector<double> ratios(rounds);
  for (std::size_t i = 0; i < rounds; ++i) ratios[i] = samples.values[i] / other.values[i];
  return reduce(ratios, statistic);
}

std::optional<std::size_t> pick_winner(std::span<const Samples> all, Statistic statistic,
                                       bool has_incumbent) {
  const Samples* const fastest = fastest_of(all, statistic);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!can_win(all[i])) continue;
    const double lag = ratio_of(all[i], *fastest, statistic).value_or(1);
    if (lag < (i == 0 && has_incumbent ? most_lag_of_incumbent : most_lag_in_a_tie) &&
        !gap_between(all[i], *fastest).is_sure())
      return i;
  }
  return std::nullopt;
}

}  // namespace launchfit::detail::inline tuning
