#include "kernels/smm/smm.hpp"

namespace launchfit::detail::inline kernels {

SmmSample::SmmSample(const SmmShape& of, const SmmCounts& counts, std::uint64_t seed) : shape(of) {
  const auto [m, n, k] = shape;
  std::mt19937_64 random{seed};
  const auto below = [&](int count) {
    return static_cast<int>(random() % static_cast<std::uint64_t>(count));
  };
  for (int product = 0, output = -1, left_in_run = 0; product < counts.products; ++product) {
    if (left_in_run-- == 0) {
      output = std::min(output + 1, counts.outputs - 1);
      left_in_run = 3 + below(24);
    }
    triples.insert(triples.end(), {below(counts.inputs) * m * k + 1,
                                   below(counts.inputs) * k * n + 1, output * m * n + 1});
  }
  const auto matrices = [&](int count, int items) {
    return random_reals(static_cast<std::size_t>(count) * static_cast<std::size_t>(items), random);
  };
  a = matrices(counts.inputs, m * k);
  b = matrices(counts.inputs, k * n);
  c = matrices(counts.outputs, m * n);
  on_gpu = {memory.upload(triples), counts.products, memory.upload(a), memory.upload(b),
            memory.upload(c)};
}

std::vector<double> SmmSample::expected() const {
  std::vector<double> sums = c;
  smm_reference(shape, {triples.data(), on_gpu.count, a.data(), b.data(), sums.data()});
  return sums;
}

}  // namespace launchfit::detail::inline kernels
