kernel: multiply<REAL, SIDE, EACH, DEPTH>
source: product.cu

parameters:
  REAL: [float, half, nv_bfloat16]
  SIDE: [16, 8]
  EACH: [2, 4, 8]
  DEPTH: [8, 16, 32]

problem_size: {n: 2048, rows: 2048}
constraints: [n == rows]
block: [SIDE, SIDE]
items_per_block: [SIDE * EACH, SIDE * EACH]

arguments:
  # The error that may be accepted. With 1e-3, bfloat16 is too coarse and counts as wrong.
  c: {type: REAL, size: n * n, access: write, tolerance: {relative: 5e-3}}
  a: {type: REAL, size: n * n, fill: random}
  b: {type: REAL, size: n * n, fill: random}
  n: {type: int, value: n}

reference: {kernel: multiply_plainly, block: [32, 8]}

metrics:
  GFLOP/s: 2 * n**3 / time_s / 1e9
  GFLOP/J: 2 * n**3 / energy_j / 1e9
