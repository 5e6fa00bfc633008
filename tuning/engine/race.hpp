#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <launchfit/tuner.hpp>
#include "tuning/space/model.hpp"

// Fair comparison of noisy, drifting times. Nothing here reads a clock or calls CUDA.

namespace launchfit::detail::inline tuning {

/// One candidate's samples in a race.
struct Samples {
  std::vector<double> values{};  ///< Item i is from round i.
  bool is_dropped = false;
  bool has_failed = false;
};

struct Race {
  std::size_t candidates = 0;
  int rounds = 0;
  std::function<std::optional<double>(std::size_t candidate)> measure;  ///< Nothing if it fails.
  std::function<bool()> must_stop;
  /// A final also drops whatever is surely slower, and goes on for up to four times `rounds` while
  /// noise leaves the result open.
  bool is_final = false;
  Statistic statistic = Statistic::Median;
};

/// Times each candidate once a round. Each order is random and is followed by its reverse, so a
/// steady drift costs all candidates the same. Clear losers are dropped, but never candidate 0.
std::vector<Samples> run_race(const Race& race, Random& random);

/// `times` must not be empty.
double reduce(std::span<const double> times, Statistic statistic);
double spread_of(std::span<const double> times);

/// One candidate's time over another's, in the rounds that both ran. Nothing if there are none.
std::optional<double> ratio_of(const Samples& samples, const Samples& other, Statistic statistic);

/// The first candidate whose lag is both tiny and within the noise, so that equal candidates give
/// the same winner in every run. With `has_incumbent`, candidate 0 may lag by as much as noise can
/// explain. Nothing if no candidate has a time.
std::optional<std::size_t> pick_winner(std::span<const Samples> all, Statistic statistic,
                                       bool has_incumbent);

}  // namespace launchfit::detail::inline tuning
