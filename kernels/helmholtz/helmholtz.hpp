#pragma once

#include "kernels/library/sample_memory.hpp"
#include "kernels/library/variant_cache.hpp"

namespace launchfit::detail::inline kernels {

/// With fields in host memory.
void helmholtz_reference(const HelmholtzShape& shape, const HelmholtzFields& fields);

inline std::int64_t points_of(const HelmholtzShape& shape) {
  return shape.elements * shape.lx * shape.lx * shape.lx;
}

/// Eight fields are read, and one is written.
inline std::int64_t bytes_of(const HelmholtzShape& shape) { return 72 * points_of(shape); }

/// The shape to tune in its place. Meshes far past L2 all want the same, so they share a result.
HelmholtzShape stand_in_for(const model::Device& device, const HelmholtzShape& shape);

FamilySpace helmholtz_space(const model::Device& device, const HelmholtzShape& shape);

/// Random fields and matrices.
struct HelmholtzSample {
  explicit HelmholtzSample(const HelmholtzShape& of, std::uint64_t seed = 0);

  [[nodiscard]] std::vector<double> expected() const;

  HelmholtzShape shape;
  SampleMemory memory;
  std::vector<std::vector<double>> inputs;
  HelmholtzFields on_host;
  HelmholtzFields on_gpu;
};

/// `expected` is called only if the job is tuned.
FamilyJob helmholtz_job(const VariantCache& cache, const HelmholtzShape& shape,
                        const HelmholtzFields& fields,
                        std::function<std::vector<double>()> expected = {});

}  // namespace launchfit::detail::inline kernels
