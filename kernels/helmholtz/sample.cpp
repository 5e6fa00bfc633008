#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit::detail::inline kernels {

template <typename Real>
HelmholtzSample<Real>::HelmholtzSample(const HelmholtzShape& of, std::uint64_t seed) : shape(of) {
  using Fields = FieldsOf<Real>;
  std::mt19937_64 random{seed};
  const auto fill = [&](const Real* Fields::*field, std::int64_t count) {
    on_host.*field =
        inputs.emplace_back(random_reals<Real>(static_cast<std::size_t>(count), random)).data();
    on_gpu.*field = memory.upload(inputs.back());
  };
  on_gpu.w = memory.allocate<Real>(static_cast<std::size_t>(points_of(shape)));
  for (const auto matrix : {&Fields::dx, &Fields::dy, &Fields::dz})
    fill(matrix, std::int64_t{shape.lx} * shape.lx);
  for (const auto field : {&Fields::u, &Fields::h1, &Fields::g11, &Fields::g22, &Fields::g33,
                           &Fields::g12, &Fields::g13, &Fields::g23})
    fill(field, points_of(shape));
}

template <typename Real>
std::vector<Real> HelmholtzSample<Real>::expected() const {
  std::vector<Real> w(static_cast<std::size_t>(points_of(shape)));
  FieldsOf<Real> fields = on_host;
  fields.w = w.data();
  helmholtz_reference<Real>(shape, fields);
  return w;
}

template struct HelmholtzSample<double>;
template struct HelmholtzSample<float>;

}  // namespace launchfit::detail::inline kernels
