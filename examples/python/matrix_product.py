"""Tunes the tiles of a matrix product, with a function for its restrictions and no answer."""

import numpy as np
from launchfit import tune_kernel

SOURCE = """
extern "C" __global__ void __launch_bounds__(block_size_x * block_size_y)
multiply(float* c, const float* a, const float* b) {
  constexpr int columns = block_size_x * tile_x, rows = block_size_y * tile_y;
  __shared__ float from_a[rows][depth], from_b[depth][columns];
  const int left = blockIdx.x * columns, top = blockIdx.y * rows;
  const int thread = threadIdx.y * block_size_x + threadIdx.x;
  float sums[tile_y][tile_x] = {};
  for (int start = 0; start < ORDER; start += depth) {
    for (int i = thread; i < rows * depth; i += block_size_x * block_size_y)
      from_a[i / depth][i % depth] = a[(top + i / depth) * ORDER + start + i % depth];
    for (int i = thread; i < depth * columns; i += block_size_x * block_size_y)
      from_b[i / columns][i % columns] = b[(start + i / columns) * ORDER + left + i % columns];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k)
      for (int y = 0; y < tile_y; ++y)
        for (int x = 0; x < tile_x; ++x)
          sums[y][x] += from_a[threadIdx.y + y * block_size_y][k] *
                        from_b[k][threadIdx.x + x * block_size_x];
    __syncthreads();
  }
  for (int y = 0; y < tile_y; ++y)
    for (int x = 0; x < tile_x; ++x)
      c[(top + threadIdx.y + y * block_size_y) * ORDER + left + threadIdx.x + x * block_size_x] =
          sums[y][x];
}
"""
ORDER = 2048


def fits_in_shared_memory(p: dict[str, int]) -> bool:
    edges = p["block_size_x"] * p["tile_x"] + p["block_size_y"] * p["tile_y"]
    return 4 * p["depth"] * edges <= 48 * 1024


a, b = np.random.default_rng().random((2, ORDER, ORDER), np.float32)
results, env = tune_kernel(
    "multiply",
    SOURCE,
    (ORDER, ORDER),
    [np.zeros_like(a), a, b],
    {
        "block_size_x": [16, 32],
        "block_size_y": [8, 16],
        "tile_x": [1, 2, 4, 8],
        "tile_y": [1, 2, 4, 8],
        "depth": [16, 32, 64],
    },
    grid_div_x=["block_size_x", "tile_x"],
    grid_div_y=["block_size_y", "tile_y"],
    restrictions=fits_in_shared_memory,
    compiler_options=[f"-DORDER={ORDER}"],
    lang="CUPY",
)
