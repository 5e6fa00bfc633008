#include "kernels/smm/smm.hpp"

namespace launchfit::detail::inline kernels {

void smm_reference(const SmmShape& shape, const SmmStack& stack) {
  const auto [m, n, k] = shape;
  for (const std::int32_t* triple = stack.triples; triple != stack.triples + 3LL * stack.count;
       triple += 3) {
    const double* const a = stack.a + triple[0] - 1;
    const double* const b = stack.b + triple[1] - 1;
    double* const c = stack.c + triple[2] - 1;
    for (int j = 0; j < n; ++j) {
      for (int l = 0; l < k; ++l) {
        const double factor = b[l * n + j];
        for (int i = 0; i < m; ++i) c[j * m + i] += a[l * m + i] * factor;
      }
    }
  }
}

}  // namespace launchfit::detail::inline kernels
