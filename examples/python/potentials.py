"""Tunes a template's loop unrolling, on a random part of the space."""

import numpy as np
from launchfit import tune_kernel

SOURCE = """
template <typename Real>
__global__ void potentials(Real* out, const Real* places, int count) {
  const int i = blockIdx.x * block_size_x + threadIdx.x;
  Real sum = 0;
#pragma unroll loop_unroll_factor_j
  for (int j = 0; j < count; ++j) {
    const Real gap = places[i] - places[j];
    sum += rsqrt(gap * gap + Real(0.01));
  }
  out[i] = sum;
}
"""
COUNT = 1 << 16

places = np.random.default_rng().random(COUNT, np.float32)
results, env = tune_kernel(
    "potentials<float>",
    SOURCE,
    COUNT,
    [np.zeros_like(places), places, np.int32(COUNT)],
    {"block_size_x": [64, 128, 256], "loop_unroll_factor_j": [0, 1, 4, 8, 16]},
    strategy="random_sample",
    strategy_options={"fraction": 0.6},
    lang="CUPY",
)
