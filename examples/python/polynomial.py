"""Tunes a kernel that is given as text, against an answer, for a metric."""

import numpy as np
from launchfit import tune_kernel

SOURCE = """
extern "C" __global__ void horner(float* y, const float* x, int count) {
  const int i = blockIdx.x * block_size_x + threadIdx.x;
  if (i >= count) return;
  float sum = 0;
  for (int power = 0; power < 2000; ++power) sum = sum * x[i] + 1;
  y[i] = sum;
}
"""
COUNT = 8_000_000

x = np.random.default_rng().random(COUNT, np.float32) / 2
results, env = tune_kernel(
    "horner",
    SOURCE,
    COUNT,
    [np.zeros_like(x), x, np.int32(COUNT)],
    {"block_size_x": [32, 64, 128, 256, 512, 1024]},
    answer=[1 / (1 - x), None, None],
    atol=1e-5,
    metrics={"GFLOP/s": lambda p: 4000 * COUNT / p["time"] / 1e6},
    objective="GFLOP/s",
    lang="CUPY",
)
