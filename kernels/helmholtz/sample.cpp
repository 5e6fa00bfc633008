#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit::detail::inline kernels {

HelmholtzSample::HelmholtzSample(const HelmholtzShape& of, std::uint64_t seed) : shape(of) {
  using Fields = HelmholtzFields;
  std::mt19937_64 random{seed};
  const auto fill = [&](const double* Fields::*field, std::int64_t count) {
    on_host.*field =
        inputs.emplace_back(random_reals(static_cast<std::size_t>(count), random)).data();
    on_gpu.*field = memory.upload(inputs.back());
  };
  on_gpu.w = memory.allocate<double>(static_cast<std::size_t>(points_of(shape)));
  for (const auto matrix : {&Fields::dx, &Fields::dy, &Fields::dz})
    fill(matrix, std::int64_t{shape.lx} * shape.lx);
  for (const auto field : {&Fields::u, &Fields::h1, &Fields::g11, &Fields::g22, &Fields::g33,
                           &Fields::g12, &Fields::g13, &Fields::g23})
    fill(field, points_of(shape));
}

std::vector<double> HelmholtzSample::expected() const {
  std::vector<double> w(static_cast<std::size_t>(points_of(shape)));
  HelmholtzFields fields = on_host;
  fields.w = w.data();
  helmholtz_reference(shape, fields);
  return w;
}

}  // namespace launchfit::detail::inline kernels
