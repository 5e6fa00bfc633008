#include <set>

#include "kernels/smm/smm.hpp"
#include "tools/benchmarks/kernels/parts.hpp"

namespace launchfit::benchmarks {
namespace {

/// GFLOP/s of DBCSR's kernels with its published parameters, recorded on an H100 80GB HBM3 with
/// CUDA 13.0, as medians of 7 rounds of 200 launches.
struct Recorded {
  int side;
  double on_stream;
  double as_graph;
};
constexpr auto dbcsr = std::to_array<Recorded>({{4, 388, 499},
                                                {5, 719, 910},
                                                {8, 2125, 2419},
                                                {13, 4207, 4449},
                                                {16, 7124, 7589},
                                                {23, 8032, 8319},
                                                {32, 11858, 12092}});

std::string title_of(const SmmShape& shape) {
  return fmt::format("{}x{}x{}", shape.m, shape.n, shape.k);
}

/// Checks each library's result, and gives its GFLOP/s.
std::vector<double> rates_of(const std::vector<const KernelLibrary*>& libraries,
                             const detail::SmmSample& sample, const Repeats& repeats) {
  cudaStream_t stream = sample.memory.stream();
  const std::vector<double> expected = sample.expected();
  std::vector<Call> calls;
  for (const KernelLibrary* library : libraries) {
    calls.emplace_back([=, &sample] { smm(*library, sample.shape, sample.on_gpu, stream); });
    cudart::check(cudaMemcpyAsync(sample.on_gpu.c, sample.c.data(),
                                  sample.c.size() * sizeof(double), cudaMemcpyDefault, stream),
                  "resetting C");
    calls.back()();
    require_close(sample.memory.download(sample.on_gpu.c, expected.size()), expected,
                  title_of(sample.shape));
  }
  const auto [m, n, k] = sample.shape;
  std::vector<double> rates = time_in_turns(calls, stream, repeats);
  for (double& rate : rates) rate = 2e-3 * m * n * k * sample.on_gpu.count / rate;
  return rates;
}

/// The least that a stack moves: each distinct A and B once, and each C in and out.
double distinct_bytes(const detail::SmmSample& sample) {
  const auto [m, n, k] = sample.shape;
  const std::array items{m * k, k * n, 2 * m * n};
  std::array<std::set<std::int32_t>, 3> offsets;
  double bytes = 0;
  for (std::size_t i = 0; i < sample.triples.size(); ++i)
    bytes += 4 + (offsets[i % 3].insert(sample.triples[i]).second ? 8 * items[i % 3] : 0);
  return bytes;
}

/// Of FP64 tensor cores, which only the data centre GPUs of these two generations have at full
/// rate.
std::optional<double> peak_flops_per_us(const model::Device& device) {
  const int capability = device.compute_capability();
  if (capability != 80 && capability != 90) return std::nullopt;
  int kilohertz = 0;
  cudart::check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0),
                "asking for the clock");
  return (capability == 90 ? 256 : 128) * device.sm_count() * 1e-3 * kilohertz;
}

void compare_with_roofline(const KernelLibrary& library, const SmmShape& shape) {
  detail::SmmSample sample{shape, {}, 1};
  const LargeCopy copy{sample.memory};
  const double memory_us =
      distinct_bytes(sample) /
      LargeCopy::bytes_per_us(time_in_turns({copy.call}, sample.memory.stream()).front());
  const double flops = 2.0 * shape.m * shape.n * shape.k * sample.on_gpu.count;
  const double tensor_us = flops / peak_flops_per_us(library.shelf().device()).value_or(HUGE_VAL);
  const double time_us =
      1e-3 * flops / rates_of({&library}, sample, {.calls = 50, .as_graph = true}).front();
  fmt::print(
      "{:8} {:6.1f} us, {:.3f} of its roofline: {:.1f} us for memory, {:.1f} us for tensor cores\n",
      title_of(shape), time_us, std::max(memory_us, tensor_us) / time_us, memory_us, tensor_us);
}

}  // namespace

void measure_smm(const KernelLibrary& library) {
  std::vector<double> on_stream;
  std::vector<double> as_graph;
  for (const Recorded& theirs : dbcsr) {
    const detail::SmmSample sample{{theirs.side, theirs.side, theirs.side}, {}, 1};
    const double launched = rates_of({&library}, sample, {.calls = 200}).front();
    const double replayed = rates_of({&library}, sample, {.calls = 200, .as_graph = true}).front();
    on_stream.push_back(launched / theirs.on_stream);
    as_graph.push_back(replayed / theirs.as_graph);
    fmt::print("{:8} GFLOP/s on a stream {:5.0f} ({:.2f}x), as a graph {:5.0f} ({:.2f}x); {}\n",
               title_of(sample.shape), launched, on_stream.back(), replayed, as_graph.back(),
               text_of(smm(library, sample.shape, sample.on_gpu, sample.memory.stream())));
  }
  fmt::print(
      "Over DBCSR's recorded H100 rates: {:.2f}x on a stream and {:.2f}x as a graph; at "
      "least {:.2f}x and {:.2f}x\n\n",
      geometric_mean(on_stream), geometric_mean(as_graph), std::ranges::min(on_stream),
      std::ranges::min(as_graph));
}

void measure_rooflines(const KernelLibrary& library) {
  for (const int side : {4, 5, 8, 13, 16, 23, 32, 48, 64})
    compare_with_roofline(library, {side, side, side});
  fmt::print("\n");
}

void measure_rule_of_thumb(const KernelLibrary& /*library*/) {
  // Chosen shapes miss whole kinds, such as a wide C with a short k. Take a new seed whenever the
  // rule changes, so that it was fitted to none of them.
  std::mt19937 random{2029};
  const auto side = [&] { return static_cast<int>(4 + random() % 61); };
  std::vector<double> shares;
  while (shares.size() < 20) {
    const SmmShape shape{side(), side(), side()};
    const FreshLibrary tuned;
    const FreshLibrary untuned;
    const TuningResult result = tune(tuned.library, shape);
    const detail::SmmSample sample{shape, {}, 1};
    const std::vector<double> rates =
        rates_of({&tuned.library, &untuned.library}, sample, {.calls = 50, .as_graph = true});
    shares.push_back(rates[1] / rates[0]);
    fmt::print("{:8} {:5.0f} GFLOP/s from {} trials in {:.1f} s: {}\n", title_of(shape), rates[0],
               result.trials.size(), result.seconds, result.best().variant.parameters.text());
    fmt::print("  {:.3f} of that as {}\n", shares.back(),
               text_of(smm(untuned.library, shape, sample.on_gpu, sample.memory.stream())));
  }
  fmt::print("Untuned shapes reach {:.3f} of the tuned rate, and {:.3f} at least\n\n",
             geometric_mean(shares), std::ranges::min(shares));
}

void tune_smm(const KernelLibrary& library) {
  // Every m, n and k from each list.
  for (const std::vector<int>& sides :
       std::vector<std::vector<int>>{{4}, {16}, {32}, {64}, {5, 13, 23}, {8, 48}}) {
    const std::size_t count = sides.size();
    for (std::size_t i = 0; i < count * count * count; ++i) {
      const SmmShape shape{sides[i / count / count], sides[i / count % count], sides[i % count]};
      double unused = 0;
      if (is_untuned(library, smm_job(library.shelf(), shape, {.c = &unused})))
        tune(library, shape);
    }
  }
}

}  // namespace launchfit::benchmarks
