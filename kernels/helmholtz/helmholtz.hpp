#pragma once

#include "kernels/library/sample_memory.hpp"
#include "kernels/library/variant_cache.hpp"

// `Real` is double or float throughout.

namespace launchfit::detail::inline kernels {

inline constexpr int most_lx = 16;

template <typename Real>
inline constexpr bool is_fp64 = std::is_same_v<Real, double>;

template <typename Real>
using FieldsOf = std::conditional_t<is_fp64<Real>, HelmholtzFields, HelmholtzFieldsFp32>;

/// With fields in host memory.
template <typename Real = double>
void helmholtz_reference(const HelmholtzShape& shape, const FieldsOf<Real>& fields);

inline std::int64_t points_of(const HelmholtzShape& shape) {
  return shape.elements * shape.lx * shape.lx * shape.lx;
}

/// Eight fields are read, and one is written.
inline std::int64_t bytes_of(const HelmholtzShape& shape, int real_bytes) {
  return 9 * points_of(shape) * real_bytes;
}

/// The shape to tune in its place. Meshes far past L2 all want the same, so they share a result.
HelmholtzShape stand_in_for(const model::Device& device, const HelmholtzShape& shape,
                            int real_bytes);

FamilySpace helmholtz_space(const model::Device& device, const HelmholtzShape& shape,
                            int real_bytes);

/// Random fields and matrices.
template <typename Real = double>
struct HelmholtzSample {
  explicit HelmholtzSample(const HelmholtzShape& of, std::uint64_t seed = 0);

  [[nodiscard]] std::vector<Real> expected() const;

  HelmholtzShape shape;
  SampleMemory memory;
  std::vector<std::vector<Real>> inputs;
  FieldsOf<Real> on_host;
  FieldsOf<Real> on_gpu;
};

/// `expected` is called only if the job is tuned.
template <typename Real = double>
FamilyJob helmholtz_job(const VariantCache& cache, const HelmholtzShape& shape,
                        const FieldsOf<Real>& fields,
                        std::function<std::vector<Real>()> expected = {});

}  // namespace launchfit::detail::inline kernels
