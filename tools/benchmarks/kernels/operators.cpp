#include "kernels/helmholtz/helmholtz.hpp"
#include "tools/benchmarks/kernels/parts.hpp"

namespace launchfit::benchmarks {
namespace {

/// Fourteen times an H100's L2.
HelmholtzShape large_mesh(int lx) { return {lx, 10'000'000 / (lx * lx * lx)}; }

}  // namespace

void measure_helmholtz(const KernelLibrary& library) {
  constexpr std::int64_t copied = std::int64_t{512} << 20;
  for (int lx = 2; lx <= 12; ++lx) {
    detail::HelmholtzSample sample{large_mesh(lx), 1};
    cudaStream_t stream = sample.memory.stream();
    const auto call = [&] { return helmholtz(library, sample.shape, sample.on_gpu, stream); };
    const KernelChoice choice = call();
    const std::vector<double> expected = sample.expected();
    require_close(sample.memory.download(sample.on_gpu.w, expected.size()), expected,
                  fmt::format("lx = {}", lx));

    char* const spare = sample.memory.allocate<char>(2 * copied);
    const std::vector<double> times =
        time_in_turns({copy_call(spare, spare + copied, copied, stream), call}, stream);
    const double copy_rate = 2e-3 * copied / times[0];
    const double rate = 1e-3 * static_cast<double>(detail::bytes_of(sample.shape)) / times[1];
    fmt::print("lx {:2}: {:4.0f} GB/s, {:.3f} of a copy's {:4.0f}; {}\n", lx, rate,
               rate / copy_rate, copy_rate, text_of(choice));
  }
  fmt::print("Targets: 0.9 at lx 8, and 0.75 from 4 to 12\n\n");
}

void tune_helmholtz(const KernelLibrary& library) {
  for (int lx = 2; lx <= 12; ++lx) {
    double unused = 0;
    if (is_untuned(library, helmholtz_job(library.shelf(), large_mesh(lx), {.w = &unused})))
      tune(library, large_mesh(lx));
  }
}

}  // namespace launchfit::benchmarks
