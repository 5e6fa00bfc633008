#pragma once

namespace launchfit::detail::inline service::thresholds {

// Differences of cost, which read as fractions of the time.
inline constexpr double worthwhile = 0.007;
inline constexpr double promising = 0.08;
inline constexpr double hopeless = 0.2;

// Standard errors. The first allows for the choice among many candidates and for repeated looks.
inline constexpr double beyond_doubt = 4;
inline constexpr double confirmed = 2.3;
inline constexpr double plausible = 2;

/// A size is judged by its typical cost, but cannot win if its launches take this many times as
/// long as the incumbent's on average.
inline constexpr double most_mean_time = 1.15;

/// The search stops when its trials have cost this many of the incumbent's launches extra.
inline constexpr double most_launches_lost = 60;

/// With more noise than this, one sample says little about a size.
inline constexpr double noisy = promising / 2;
inline constexpr int enough_when_noisy = 6;

}  // namespace launchfit::detail::inline service::thresholds
