"""Tunes a sum whose partial results differ between configurations, so `verify` judges them."""

from typing import Any

import numpy as np
from launchfit import tune_kernel

SOURCE = """
extern "C" __global__ void sum_powers(double* partial, const float* x, int count) {
  extern __shared__ double sums[];
  double sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    for (int power = 1; power <= 16; ++power) sum += pow(double(x[i]), power + 0.5);
  sums[threadIdx.x] = sum;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = sums[0];
}
"""


def has_the_right_total(answer: list[Any], outputs: list[Any], atol: float) -> bool:
    return bool(np.isclose(outputs[0].sum(), answer[0], atol=atol))


x = np.random.default_rng().random(4_000_000, np.float32)
total = sum((x.astype(np.float64) ** (power + 0.5)).sum() for power in range(1, 17))
results, env = tune_kernel(
    "sum_powers",
    SOURCE,
    "blocks",
    [np.zeros(2048), x, np.int32(x.size)],
    {"block_size_x": [128, 256, 512], "blocks": [512, 2048]},
    grid_div_x=[],
    smem_args={"size": lambda p: 8 * p["block_size_x"]},
    answer=[np.array([total]), None, None],
    verify=has_the_right_total,
    lang="CUPY",
)
