#include "kernels/helmholtz/helmholtz.hpp"
#include "tools/benchmarks/kernels/parts.hpp"

namespace launchfit::benchmarks {
namespace {

/// Fourteen times an H100's L2, and four times.
constexpr std::array mesh_megabytes{720, 200};

template <typename Real>
HelmholtzShape mesh_of(int lx, int megabytes) {
  return {lx, megabytes * 1'000'000LL / detail::bytes_of({lx, 1}, sizeof(Real))};
}

template <typename Real, auto Apply>
void measure_meshes(const KernelLibrary& library, int megabytes) {
  for (int lx = 2; lx <= detail::most_lx; ++lx) {
    detail::HelmholtzSample<Real> sample{mesh_of<Real>(lx, megabytes), 1};
    cudaStream_t stream = sample.memory.stream();
    const auto call = [&] { return Apply(library, sample.shape, sample.on_gpu, stream); };
    const KernelChoice choice = call();
    const std::string title = fmt::format("FP{}, {} MB, lx {:2}", 8 * sizeof(Real), megabytes, lx);
    const std::vector<Real> expected = sample.expected();
    require_close(sample.memory.download(sample.on_gpu.w, expected.size()), expected, title);

    const LargeCopy copy{sample.memory};
    const std::vector<double> times = time_in_turns({copy.call, call}, stream);
    const double copy_rate = LargeCopy::bytes_per_us(times[0]);
    const double rate =
        static_cast<double>(detail::bytes_of(sample.shape, sizeof(Real))) / times[1];
    fmt::print("{}: {:4.0f} GB/s, {:.3f} of a copy's {:4.0f}; {}\n", title, rate / 1e3,
               rate / copy_rate, copy_rate / 1e3, text_of(choice));
  }
  fmt::print("\n");
}

template <typename Real>
bool lacks(const KernelLibrary& library, const HelmholtzShape& shape) {
  Real unused = 0;
  return is_untuned(library, detail::helmholtz_job<Real>(library.shelf(), shape, {.w = &unused}));
}

}  // namespace

void measure_helmholtz(const KernelLibrary& library) {
  for (const int megabytes : mesh_megabytes) measure_meshes<double, helmholtz>(library, megabytes);
  measure_meshes<float, helmholtz_fp32>(library, mesh_megabytes.front());
}

void tune_helmholtz(const KernelLibrary& library) {
  for (int lx = 2; lx <= detail::most_lx; ++lx) {
    for (const int megabytes : mesh_megabytes) {
      const HelmholtzShape doubles = mesh_of<double>(lx, megabytes);
      if (lacks<double>(library, doubles)) tune(library, doubles);
    }
    const HelmholtzShape floats = mesh_of<float>(lx, mesh_megabytes.front());
    if (lacks<float>(library, floats)) tune_fp32(library, floats);
  }
}

}  // namespace launchfit::benchmarks
