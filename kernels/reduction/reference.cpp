#include "kernels/reduction/reference.hpp"

#include <cmath>
#include <random>

namespace launchfit::reduction {

Terms nearly_balanced_terms(std::size_t count, unsigned seed) {
  std::mt19937 random{seed};
  std::normal_distribution<float> value;
  std::uniform_real_distribution<float> weight{0.5F, 1.5F};
  Terms terms;
  double total_weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    terms.values.push_back(value(random));
    total_weight += terms.weights.emplace_back(weight(random));
  }
  // Leaves a thousandth of what the sum would usually be.
  const double wanted = 1e-3 * std::sqrt(static_cast<double>(count));
  const double shift = (reference_sum(terms) - wanted) / total_weight;
  for (float& each : terms.values) each = static_cast<float>(each - shift);
  return terms;
}

double reference_sum(const Terms& terms) {
  long double sum = 0;
  long double lost = 0;
  for (std::size_t i = 0; i < terms.values.size(); ++i) {
    const long double term = static_cast<long double>(terms.values[i]) * terms.weights[i];
    const long double next = sum + term;
    lost += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
    sum = next;
  }
  return static_cast<double>(sum + lost);
}

}  // namespace launchfit::reduction
