#pragma once

#include "kernels/library/sample_memory.hpp"
#include "kernels/library/variant_cache.hpp"

namespace launchfit::detail::inline kernels {

/// With a stack in host memory.
void smm_reference(const SmmShape& shape, const SmmStack& stack);

FamilySpace smm_space(const model::Device& device, const SmmShape& shape);

/// Each configuration, followed by those that differ only in `grouping`, `teams` or `warps_per_sm`.
/// A pin of one of these then leaves the algorithm and the tile as they were ranked.
std::vector<Parameters> with_variations(const std::vector<Parameters>& ranking);

/// The products that one block of that configuration takes.
int products_per_block(const Parameters& parameters);

/// By default the counts of DBCSR's tuning benchmark.
struct SmmCounts {
  int products = 16'005;
  int inputs = 10'000;  ///< Of A, and of B.
  int outputs = 1'000;
};

/// That benchmark's stack, on random matrices: A and B at random, and C in runs of 4 to 27, of
/// which the last takes what is left.
struct SmmSample {
  explicit SmmSample(const SmmShape& of, const SmmCounts& counts = {}, std::uint64_t seed = 0);

  /// After one pass over the stack.
  [[nodiscard]] std::vector<double> expected() const;

  SmmShape shape;
  SampleMemory memory;
  std::vector<std::int32_t> triples;
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> c;
  SmmStack on_gpu;
};

/// `c_count` and `expected` matter only if the job is tuned.
FamilyJob smm_job(const VariantCache& cache, const SmmShape& shape, const SmmStack& stack,
                  std::size_t c_count = 1, std::function<std::vector<double>()> expected = {});

/// The job that `smm` chooses from. Its ranking has the variations, which a tuning need not try.
FamilyJob smm_serving_job(const VariantCache& cache, const SmmShape& shape, const SmmStack& stack);

}  // namespace launchfit::detail::inline kernels
