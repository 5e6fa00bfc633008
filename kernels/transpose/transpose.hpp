#pragma once

#include <array>
#include <span>

#include "kernels/library/sample_memory.hpp"
#include "kernels/library/variant_cache.hpp"

namespace launchfit::detail::inline kernels {

/// The sizes of an element. Campaign folders store their places in this list.
inline constexpr std::array transposed_bytes{4, 8, 16, 2};

/// The index under which profiles keep the results for this shape.
inline int index_of(const TransposeShape& shape) {
  const int permutation = static_cast<int>(shape.permutation);
  return shape.element_bytes == 2 ? 12 + permutation : 3 * permutation + shape.element_bytes / 8;
}

/// The size of an element, for a result of `index_of`.
inline int element_bytes_at(int index) { return index >= 12 ? 2 : 4 << index % 3; }

/// Throws ArgumentError for an extent below `least`, or a shape that no kernel could move.
void check_shape(const TransposeShape& shape, std::int64_t least);

/// On the CPU, in words of 2 bytes.
std::vector<std::uint16_t> transpose_reference(const TransposeShape& shape,
                                               std::span<const std::uint16_t> input);

/// The same movement with axes that stay together joined, and those of extent 1 dropped.
model::TiledProblem folded_problem(const TransposeShape& shape);

/// Along x, y and z.
using TileCounts = std::array<std::int64_t, 3>;

TileCounts tile_counts(const ProblemSize& size, const Parameters& tiling);

FamilySpace transpose_space(const model::Device& device, const TransposeShape& shape);

/// Random words, and room for the output.
struct TransposeSample {
  explicit TransposeSample(const TransposeShape& of, std::uint64_t seed = 0);

  [[nodiscard]] std::vector<std::uint16_t> expected() const {
    return transpose_reference(shape, words);
  }

  TransposeShape shape;
  SampleMemory memory;
  std::vector<std::uint16_t> words;
  const std::uint16_t* input = nullptr;
  std::uint16_t* output = nullptr;
};

/// `expected` is called only if the job is tuned.
FamilyJob transpose_job(const VariantCache& cache, const TransposeShape& shape, const void* input,
                        void* output, std::function<std::vector<std::uint16_t>()> expected = {});

inline std::int64_t bytes_of(const TransposeShape& shape) {
  return shape.size.x * shape.size.y * shape.size.z * shape.element_bytes;
}

}  // namespace launchfit::detail::inline kernels
