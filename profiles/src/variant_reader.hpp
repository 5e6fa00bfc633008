#pragma once

#include "profiles/src/json_input.hpp"

namespace launchfit::detail {

/// One item of an entry's `tuned_variants`. Throws InputError.
// These two keys are the same in a band.
Origin read_origin(JsonFields& fields, std::initializer_list<Origin> allowed);
std::optional<double> read_time(JsonFields& fields);

TunedVariant read_variant(JsonFields fields);

}  // namespace launchfit::detail
