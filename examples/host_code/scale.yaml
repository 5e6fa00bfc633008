kernel: scale<THREADS, ITEMS>
source: scale.cuh
compiler: nvcc

parameters:
  THREADS: [128, 256, 512, 1024]
  ITEMS: [1, 2, 4, 8]

problem_size: {count: 2**26}
block: THREADS
items_per_block: THREADS * ITEMS

arguments:
  y: {type: float, size: count, access: write}
  x: {type: float, size: count, fill: random}
  count: {type: int, value: count}
