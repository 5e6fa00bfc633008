#pragma once

#include "tuning/engine/engine.hpp"

// What a finished tuning gives to profiles and to callers.

namespace launchfit::detail::inline tuning {

/// The best trial as a profile keeps it. `slot` says what it is for, and gives its origin and
/// fingerprint. Nothing if there is no best.
std::optional<TunedVariant> winning_variant(const Engine& engine, TunedVariant slot,
                                            const GeometryOf& geometry_of = {});

/// For a tuning with no best.
std::string why_none_won(const Engine& engine);

/// As the public API gives it, but for its sizes.
Trial public_trial(const TrialRecord& trial);

/// `sizes_of` is asked for every trial, and must not throw.
TuningResult public_result(const Engine& engine,
                           const std::function<Launch(const Parameters&)>& sizes_of);

}  // namespace launchfit::detail::inline tuning
