#pragma once

#include <cstddef>
#include <vector>

namespace launchfit::reduction {

struct Terms {
  std::vector<float> values;
  std::vector<float> weights;
};

/// Random terms that nearly cancel, as the momenta of a closed system do, so that the accumulator's
/// precision shows in the result.
Terms nearly_balanced_terms(std::size_t count, unsigned seed);

/// With compensation in extended precision, so far more exact than any kernel.
double reference_sum(const Terms& terms);

}  // namespace launchfit::reduction
