#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit {

using namespace detail;

namespace {

template <typename Real>
constexpr Family family_of = is_fp64<Real> ? Family::Helmholtz : Family::HelmholtzFp32;

void check_shape(const HelmholtzShape& shape, std::int64_t least_elements) {
  require_within("helmholtz: lx", shape.lx, 2, most_lx);
  require_within("helmholtz: elements", shape.elements, least_elements, INT32_MAX);
}

template <typename Real>
void check_fields(const HelmholtzShape& shape, const FieldsOf<Real>& fields) {
  for (const auto& [name, array] : {std::pair<const char*, const Real*>{"helmholtz: w", fields.w},
                                    {"helmholtz: dx", fields.dx},
                                    {"helmholtz: dy", fields.dy},
                                    {"helmholtz: dz", fields.dz}})
    require_array(name, array, sizeof(Real));
  for (const auto& [name, array] : {std::pair{"helmholtz: u", fields.u},
                                    {"helmholtz: h1", fields.h1},
                                    {"helmholtz: g11", fields.g11},
                                    {"helmholtz: g22", fields.g22},
                                    {"helmholtz: g33", fields.g33},
                                    {"helmholtz: g12", fields.g12},
                                    {"helmholtz: g13", fields.g13},
                                    {"helmholtz: g23", fields.g23}}) {
    require_array(name, array, sizeof(Real));
    require_apart(name, fields.w, array, points_of(shape) * int{sizeof(Real)});
  }
}

template <typename Fields>
void launch_elements(const CompiledVariant& code, const HelmholtzShape& shape, const Fields& fields,
                     CUstream_st* stream) {
  const auto per_block = code.variant().parameters.get<std::int64_t>("elements");
  code.launch_grid({static_cast<int>(divide_up(shape.elements, per_block))}, stream, fields,
                   shape.elements);
}

/// Throws std::bad_alloc unless as much again stays free for the program's other threads.
template <typename Real>
void make_sample(std::optional<HelmholtzSample<Real>>& sample, const HelmholtzShape& shape) {
  std::size_t free = 0;
  std::size_t total = 0;
  cudart::check(cudaMemGetInfo(&free, &total), "asking for the GPU's free memory");
  if (std::cmp_less(free, 2 * bytes_of(shape, sizeof(Real)))) throw std::bad_alloc{};
  try {
    sample.emplace(shape);
  } catch (const DeviceError&) {
    if (cudaGetLastError() != cudaErrorMemoryAllocation) throw;
    throw std::bad_alloc{};
  }
}

/// It tunes on sample inputs, since a solver's first fields are often zeros, which would pass any
/// check. They are made when the tuner asks for the reference: only then is there tuning to do.
template <typename Real>
const ReadyKernel& choose_for(VariantCache& cache, const VariantCache::Shape& key,
                              const HelmholtzShape& shape, const FieldsOf<Real>& fields,
                              CUstream_st* stream) {
  const HelmholtzShape stand_in = stand_in_for(cache.device(), shape, sizeof(Real));
  const RelaxedCapture relaxed;
  std::optional<HelmholtzSample<Real>> sample;
  FieldsOf<Real> tuned_on;
  FamilyJob job = helmholtz_job<Real>(cache, stand_in, fields, [&] {
    make_sample(sample, stand_in);
    tuned_on = sample->on_gpu;
    tuned_on.w = fields.w;
    return sample->expected();
  });
  job.launch = [&](const CompiledVariant& code, CUstream_st* on) {
    launch_elements(code, stand_in, tuned_on, on);
  };
  return cache.add(family_of<Real>, key, job.family, cache.serve_or_tune(job, stream));
}

template <typename Real>
const KernelChoice& apply_operator(VariantCache& cache, const HelmholtzShape& shape,
                                   const FieldsOf<Real>& fields, CUstream_st* stream) {
  check_shape(shape, 0);
  if (shape.elements == 0) return no_work;
  check_fields<Real>(shape, fields);

  // A capture cannot wait for tuning, so what it gets must not settle the matter for later calls.
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudart::check(cudaStreamIsCapturing(stream, &capture), "asking about the stream");
  const VariantCache::Shape key{shape.lx, shape.elements, capture};
  const ReadyKernel* ready = cache.find(family_of<Real>, {shape.lx, shape.elements});
  if (ready == nullptr) ready = cache.find(family_of<Real>, key);
  if (ready == nullptr) ready = &choose_for<Real>(cache, key, shape, fields, stream);
  launch_elements(ready->code, shape, fields, stream);
  return ready->choice;
}

template <typename Real>
TuningResult tune_operator(VariantCache& cache, const HelmholtzShape& shape) {
  check_shape(shape, 1);
  const HelmholtzSample<Real> sample{stand_in_for(cache.device(), shape, sizeof(Real))};
  const FamilyJob job =
      helmholtz_job<Real>(cache, sample.shape, sample.on_gpu, [&] { return sample.expected(); });
  return cache.tune(family_of<Real>, job, sample.memory.stream());
}

}  // namespace

template <typename Real>
FamilyJob detail::kernels::helmholtz_job(const VariantCache& cache, const HelmholtzShape& shape,
                                         const FieldsOf<Real>& fields,
                                         std::function<std::vector<Real>()> expected) {
  FamilyJob job{helmholtz_space(cache.device(), shape, sizeof(Real)),
                is_fp64<Real> ? cache.options().helmholtz : cache.options().helmholtz_fp32};
  stop_by_default(job.options, 48);
  job.checks = {Check::cpu(fields.w, static_cast<std::size_t>(points_of(shape)),
                           std::move(expected), {.norm = is_fp64<Real> ? 1e-13 : 1e-5})};
  job.launch = [=](const CompiledVariant& code, CUstream_st* stream) {
    launch_elements(code, shape, fields, stream);
  };
  return job;
}

template FamilyJob detail::kernels::helmholtz_job(const VariantCache&, const HelmholtzShape&,
                                                  const HelmholtzFields&,
                                                  std::function<std::vector<double>()>);
template FamilyJob detail::kernels::helmholtz_job(const VariantCache&, const HelmholtzShape&,
                                                  const HelmholtzFieldsFp32&,
                                                  std::function<std::vector<float>()>);

const KernelChoice& helmholtz(const KernelLibrary& library, const HelmholtzShape& shape,
                              const HelmholtzFields& fields, CUstream_st* stream) {
  return apply_operator<double>(library.shelf(), shape, fields, stream);
}

const KernelChoice& helmholtz_fp32(const KernelLibrary& library, const HelmholtzShape& shape,
                                   const HelmholtzFieldsFp32& fields, CUstream_st* stream) {
  return apply_operator<float>(library.shelf(), shape, fields, stream);
}

TuningResult tune(const KernelLibrary& library, const HelmholtzShape& shape) {
  return tune_operator<double>(library.shelf(), shape);
}

TuningResult tune_fp32(const KernelLibrary& library, const HelmholtzShape& shape) {
  return tune_operator<float>(library.shelf(), shape);
}

}  // namespace launchfit
