"""Searches a part of a 3-D stencil's space. A second run goes on from the cache."""

import numpy as np
from launchfit import tune_kernel

SOURCE = """
extern "C" __global__ void smooth(float* to, const float* from, int edge) {
  const int x = blockIdx.x * block_size_x + threadIdx.x;
  const int y = blockIdx.y * block_size_y + threadIdx.y;
  for (int z = blockIdx.z * planes; z < (blockIdx.z + 1) * planes; ++z) {
    float sum = 0;
    for (int k = -2; k <= 2; ++k)
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i)
          sum += from[((z + k & edge - 1) * edge + (y + j & edge - 1)) * edge + (x + i & edge - 1)];
    to[(z * edge + y) * edge + x] = sum / 125;
  }
}
"""
EDGE = 256

field = np.random.default_rng().random((EDGE, EDGE, EDGE), np.float32)
results, env = tune_kernel(
    "smooth",
    SOURCE,
    (EDGE, EDGE, EDGE),
    [np.zeros_like(field), field, np.int32(EDGE)],
    {"block_size_x": [32, 64, 128], "block_size_y": [2, 4, 8], "planes": [1, 2, 4, 8]},
    grid_div_z=["planes"],
    strategy="genetic_algorithm",
    strategy_options={"max_fevals": 20},
    cache="stencil_cache.json",
    lang="CUPY",
)
