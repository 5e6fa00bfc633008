#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit::detail::inline kernels {

void helmholtz_reference(const HelmholtzShape& shape, const HelmholtzFields& fields) {
  const std::int64_t lx = shape.lx;
  const std::int64_t plane = lx * lx;
  std::fill_n(fields.w, points_of(shape), 0.0);
  // Each point's flux goes back along the three lines that its gradient came from.
  for (std::int64_t p = 0; p < points_of(shape); ++p) {
    const std::int64_t i = p % lx;
    const std::int64_t j = p / lx % lx;
    const std::int64_t k = p / plane % lx;
    double r = 0;
    double s = 0;
    double t = 0;
    for (std::int64_t l = 0; l < lx; ++l) {
      r += fields.dx[i + lx * l] * fields.u[p + l - i];
      s += fields.dy[j + lx * l] * fields.u[p + (l - j) * lx];
      t += fields.dz[k + lx * l] * fields.u[p + (l - k) * plane];
    }
    const double along_r = fields.g11[p] * r + fields.g12[p] * s + fields.g13[p] * t;
    const double along_s = fields.g12[p] * r + fields.g22[p] * s + fields.g23[p] * t;
    const double along_t = fields.g13[p] * r + fields.g23[p] * s + fields.g33[p] * t;
    const double h1 = fields.h1[p];
    for (std::int64_t l = 0; l < lx; ++l) {
      fields.w[p + l - i] += fields.dx[i + lx * l] * h1 * along_r;
      fields.w[p + (l - j) * lx] += fields.dy[j + lx * l] * h1 * along_s;
      fields.w[p + (l - k) * plane] += fields.dz[k + lx * l] * h1 * along_t;
    }
  }
}

}  // namespace launchfit::detail::inline kernels
