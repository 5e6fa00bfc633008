"""Tunes a kernel file that has constant memory. One plain configuration gives the answer."""

from pathlib import Path
from typing import Any

import numpy as np
from launchfit import run_kernel, tune_kernel

SOURCE = str(Path(__file__).parents[1] / "convolution/convolution.cu")
WIDTH, FILTER = 4096, 15

random = np.random.default_rng()
image = random.random((WIDTH + FILTER - 1) ** 2, np.float32)
arguments = [np.zeros(WIDTH**2, np.float32), image, np.int32(WIDTH), np.int32(WIDTH)]
launch: dict[str, Any] = {
    "block_size_names": ["block_x", "block_y"],
    "grid_div_x": ["block_x", "tile_x"],
    "grid_div_y": ["block_y", "tile_y"],
    "cmem_args": {"weights": random.random(FILTER**2, np.float32)},
    "compiler_options": ["--std=c++17"],
    "lang": "CUPY",
}
parameters = {
    "block_x": [32, 64, 128],
    "block_y": [4, 8],
    "tile_x": [1, 2, 3],
    "tile_y": [1, 2, 4],
    "staged": [0, 1],
    "padding": [0],
    "unrolled_rows": [FILTER],
    "filter_size": [FILTER],
}

plain = {name: values[0] for name, values in parameters.items()}
expected = run_kernel("convolve", SOURCE, (WIDTH, WIDTH), arguments, plain, **launch)[0]
results, env = tune_kernel(
    "convolve",
    SOURCE,
    (WIDTH, WIDTH),
    arguments,
    parameters,
    restrictions=["block_x * block_y <= 512", "block_x * block_y * tile_x * tile_y <= 4096"],
    answer=[expected, None, None, None],
    atol=1e-3,
    **launch,
)
