#include "kernels/helmholtz/helmholtz.hpp"

namespace launchfit {

using namespace detail;

namespace {

void check_shape(const HelmholtzShape& shape, std::int64_t least_elements) {
  require_within("helmholtz: lx", shape.lx, 2, 12);
  require_within("helmholtz: elements", shape.elements, least_elements, INT32_MAX);
}

void check_fields(const HelmholtzShape& shape, const HelmholtzFields& fields) {
  for (const auto& [name, array] : {std::pair<const char*, const double*>{"helmholtz: w", fields.w},
                                    {"helmholtz: dx", fields.dx},
                                    {"helmholtz: dy", fields.dy},
                                    {"helmholtz: dz", fields.dz}})
    require_array(name, array, sizeof(double));
  for (const auto& [name, array] : {std::pair{"helmholtz: u", fields.u},
                                    {"helmholtz: h1", fields.h1},
                                    {"helmholtz: g11", fields.g11},
                                    {"helmholtz: g22", fields.g22},
                                    {"helmholtz: g33", fields.g33},
                                    {"helmholtz: g12", fields.g12},
                                    {"helmholtz: g13", fields.g13},
                                    {"helmholtz: g23", fields.g23}}) {
    require_array(name, array, sizeof(double));
    require_apart(name, fields.w, array, 8 * points_of(shape));
  }
}

void launch_elements(const CompiledVariant& code, const HelmholtzShape& shape,
                     const HelmholtzFields& fields, CUstream_st* stream) {
  const auto per_block = code.variant().parameters.get<std::int64_t>("elements");
  code.launch_grid({static_cast<int>(divide_up(shape.elements, per_block))}, stream, fields,
                   shape.elements);
}

/// Throws std::bad_alloc unless as much again stays free for the program's other threads.
void make_sample(std::optional<HelmholtzSample>& sample, const HelmholtzShape& shape) {
  std::size_t free = 0;
  std::size_t total = 0;
  cudart::check(cudaMemGetInfo(&free, &total), "asking for the GPU's free memory");
  if (std::cmp_less(free, 2 * bytes_of(shape))) throw std::bad_alloc{};
  try {
    sample.emplace(shape);
  } catch (const DeviceError&) {
    if (cudaGetLastError() != cudaErrorMemoryAllocation) throw;
    throw std::bad_alloc{};
  }
}

/// It tunes on sample inputs, since a solver's first fields are often zeros, which would pass any
/// check. They are made when the tuner asks for the reference: only then is there tuning to do.
const ReadyKernel& choose_for(VariantCache& cache, const VariantCache::Shape& key,
                              const HelmholtzShape& shape, const HelmholtzFields& fields,
                              CUstream_st* stream) {
  const HelmholtzShape stand_in = stand_in_for(cache.device(), shape);
  const RelaxedCapture relaxed;
  std::optional<HelmholtzSample> sample;
  HelmholtzFields tuned_on;
  FamilyJob job = helmholtz_job(cache, stand_in, fields, [&] {
    make_sample(sample, stand_in);
    tuned_on = sample->on_gpu;
    tuned_on.w = fields.w;
    return sample->expected();
  });
  job.launch = [&](const CompiledVariant& code, CUstream_st* on) {
    launch_elements(code, stand_in, tuned_on, on);
  };
  return cache.add(Family::Helmholtz, key, job.family, cache.serve_or_tune(job, stream));
}

}  // namespace

FamilyJob detail::helmholtz_job(const VariantCache& cache, const HelmholtzShape& shape,
                                const HelmholtzFields& fields,
                                std::function<std::vector<double>()> expected) {
  FamilyJob job{helmholtz_space(cache.device(), shape), cache.options().helmholtz};
  stop_by_default(job.options, 48);
  job.checks = {Check::cpu(fields.w, static_cast<std::size_t>(points_of(shape)),
                           std::move(expected), {.norm = 1e-13})};
  job.launch = [=](const CompiledVariant& code, CUstream_st* stream) {
    launch_elements(code, shape, fields, stream);
  };
  return job;
}

const KernelChoice& helmholtz(const KernelLibrary& library, const HelmholtzShape& shape,
                              const HelmholtzFields& fields, CUstream_st* stream) {
  check_shape(shape, 0);
  if (shape.elements == 0) return no_work;
  check_fields(shape, fields);

  // A capture cannot wait for tuning, so what it gets must not settle the matter for later calls.
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudart::check(cudaStreamIsCapturing(stream, &capture), "asking about the stream");
  const VariantCache::Shape key{shape.lx, shape.elements, capture};
  VariantCache& cache = library.shelf();
  const ReadyKernel* ready = cache.find(Family::Helmholtz, {shape.lx, shape.elements});
  if (ready == nullptr) ready = cache.find(Family::Helmholtz, key);
  if (ready == nullptr) ready = &choose_for(cache, key, shape, fields, stream);
  launch_elements(ready->code, shape, fields, stream);
  return ready->choice;
}

TuningResult tune(const KernelLibrary& library, const HelmholtzShape& shape) {
  check_shape(shape, 1);
  VariantCache& cache = library.shelf();
  const HelmholtzSample sample{stand_in_for(cache.device(), shape)};
  const FamilyJob job =
      helmholtz_job(cache, sample.shape, sample.on_gpu, [&] { return sample.expected(); });
  return cache.tune(Family::Helmholtz, job, sample.memory.stream());
}

}  // namespace launchfit
