name: sum
source: reduction.cu

parameters:
  THREADS: [256, 128, 512, 1024]
  BLOCKS: [128, 256, 512, 1024, 2048]
  UNROLLED: [1, 4, 8]
  FINAL_THREADS: [256, 32]

problem_size: {count: 2**25}

arguments:
  total: {type: float, size: 1, access: write, tolerance: {relative: 1e-5}}
  partial: {type: float, size: max(BLOCKS), access: scratch}
  values: {type: float, size: count, fill: random}
  count: {type: int, value: count}
  blocks: {type: int, value: BLOCKS}

kernels:  # They are timed and checked as one.
  - kernel: partial_sums<UNROLLED>
    block: THREADS
    grid: BLOCKS
    arguments: [partial, values, count]
  - kernel: final_sum
    block: FINAL_THREADS
    grid: 1
    arguments: [total, partial, blocks]

reference: {kernel: plain_sum, block: 1024, grid: 1, arguments: [total, values, count]}

metrics:
  GB/s: 4 * count / time_s / 1e9
