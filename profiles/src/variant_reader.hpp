#pragma once

#include "profiles/src/json_input.hpp"

namespace launchfit::detail::inline profiles {

// These three keys are the same in a band.
Origin read_origin(JsonFields& fields, std::initializer_list<Origin> allowed);
std::optional<double> read_time(JsonFields& fields);
float read_gain(JsonFields& fields);

/// One item of an entry's `tuned_variants`. Throws InputError.
TunedVariant read_variant(JsonFields fields);

}  // namespace launchfit::detail::inline profiles
