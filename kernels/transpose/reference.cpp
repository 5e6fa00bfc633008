#include "kernels/transpose/transpose.hpp"

namespace launchfit::detail::inline kernels {

std::vector<std::uint16_t> transpose_reference(const TransposeShape& shape,
                                               std::span<const std::uint16_t> input) {
  const auto [nx, ny, nz] = shape.size;
  // How far a step along x, y and z moves in the output.
  ProblemSize step;
  switch (shape.permutation) {
    case Permutation::YXZ: step = {ny, 1, ny * nx}; break;
    case Permutation::ZXY: step = {nz, nz * nx, 1}; break;
    case Permutation::YZX: step = {ny * nz, 1, ny}; break;
    case Permutation::ZYX: step = {nz * ny, nz, 1}; break;
  }
  const int words = shape.element_bytes / 2;
  std::vector<std::uint16_t> output(input.size());
  // Narrow strips keep the lines that are being written in the cache.
  constexpr std::int64_t strip = 8;
  for (std::int64_t left = 0; left < nx; left += strip) {
    for (std::int64_t z = 0; z < nz; ++z) {
      for (std::int64_t y = 0; y < ny; ++y) {
        for (std::int64_t x = left; x < std::min(left + strip, nx); ++x) {
          std::copy_n(input.begin() + (x + nx * (y + ny * z)) * words, words,
                      output.begin() + (x * step.x + y * step.y + z * step.z) * words);
        }
      }
    }
  }
  return output;
}

}  // namespace launchfit::detail::inline kernels
