#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit::detail::inline kernels {

template <typename Real>
void helmholtz_reference(const HelmholtzShape& shape, const FieldsOf<Real>& fields) {
  const std::int64_t lx = shape.lx;
  const std::int64_t plane = lx * lx;
  std::fill_n(fields.w, points_of(shape), Real{0});
  // Each point's flux goes back along the three lines that its gradient came from.
  for (std::int64_t p = 0; p < points_of(shape); ++p) {
    const std::int64_t i = p % lx;
    const std::int64_t j = p / lx % lx;
    const std::int64_t k = p / plane % lx;
    Real r = 0;
    Real s = 0;
    Real t = 0;
    for (std::int64_t l = 0; l < lx; ++l) {
      r += fields.dx[i + lx * l] * fields.u[p + l - i];
      s += fields.dy[j + lx * l] * fields.u[p + (l - j) * lx];
      t += fields.dz[k + lx * l] * fields.u[p + (l - k) * plane];
    }
    const Real along_r = fields.g11[p] * r + fields.g12[p] * s + fields.g13[p] * t;
    const Real along_s = fields.g12[p] * r + fields.g22[p] * s + fields.g23[p] * t;
    const Real along_t = fields.g13[p] * r + fields.g23[p] * s + fields.g33[p] * t;
    const Real h1 = fields.h1[p];
    for (std::int64_t l = 0; l < lx; ++l) {
      fields.w[p + l - i] += fields.dx[i + lx * l] * h1 * along_r;
      fields.w[p + (l - j) * lx] += fields.dy[j + lx * l] * h1 * along_s;
      fields.w[p + (l - k) * plane] += fields.dz[k + lx * l] * h1 * along_t;
    }
  }
}

template void helmholtz_reference<double>(const HelmholtzShape&, const HelmholtzFields&);
template void helmholtz_reference<float>(const HelmholtzShape&, const HelmholtzFieldsFp32&);

}  // namespace launchfit::detail::inline kernels
