#pragma once

#include "profiles/src/json_input.hpp"

namespace launchfit::detail {

/// One item of an entry's `tuned_variants`. Throws InputError.
TunedVariant read_variant(JsonFields fields);

}  // namespace launchfit::detail
