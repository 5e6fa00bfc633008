// A product of square matrices whose elements have a tuned type. The sums are always floats.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/// A block of `Side` by `Side` threads makes a tile, and each thread `Each` by `Each` of its
/// elements.
template <typename Real, int Side, int Each, int Depth>
__global__ void __launch_bounds__(Side* Side)
    multiply(Real* c, const Real* a, const Real* b, int n) {
  constexpr int tile = Side * Each;
  __shared__ Real from_a[Depth][tile + 2];
  __shared__ Real from_b[Depth][tile];
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const int left = static_cast<int>(blockIdx.x) * tile;
  const int top = static_cast<int>(blockIdx.y) * tile;
  const auto at = [n](const Real* matrix, int row, int column) {
    return row < n && column < n ? matrix[row * n + column] : Real{0.0F};
  };

  float sums[Each][Each] = {};
  for (int start = 0; start < n; start += Depth) {
    for (int i = y * Side + x; i < Depth * tile; i += Side * Side) {
      from_a[i % Depth][i / Depth] = at(a, top + i / Depth, start + i % Depth);
      from_b[i / tile][i % tile] = at(b, start + i / tile, left + i % tile);
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < Depth; ++k) {
#pragma unroll
      for (int i = 0; i < Each * Each; ++i) {
        sums[i / Each][i % Each] += static_cast<float>(from_a[k][y + i / Each * Side]) *
                                    static_cast<float>(from_b[k][x + i % Each * Side]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < Each * Each; ++i) {
    const int row = top + y + i / Each * Side;
    const int column = left + x + i % Each * Side;
    if (row < n && column < n) c[row * n + column] = static_cast<Real>(sums[i / Each][i % Each]);
  }
}

/// The reference gets the types of the default configuration.
__global__ void multiply_plainly(float* c, const float* a, const float* b, int n) {
  const int row = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int column = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (row >= n || column >= n) return;
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += static_cast<double>(a[row * n + k]) * b[k * n + column];
  c[row * n + column] = static_cast<float>(sum);
}
