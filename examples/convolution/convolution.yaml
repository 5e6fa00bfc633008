kernel: convolve
source: convolution.cu

parameters:  # Each is a macro in the source. Its first value is the default.
  block_x: [32, 16, 64, 128, 256]
  block_y: [8, 1, 2, 4, 16, 32]
  tile_x: [1, 2, 3, 4, 5, 8]
  tile_y: [1, 2, 3, 4, 6, 8]
  staged: [0, 1]  # Through shared memory.
  padding: [0, 1]
  unrolled_rows: [1, 15]
  filter_size: 15

constraints:
  - 64 <= block_x * block_y <= 1024
  - tile_x * tile_y <= 32
  - staged or padding == 0
  - not staged or (block_x * tile_x + filter_size - 1 + padding) * (block_y * tile_y + filter_size - 1) * 4 <= 48 * 1024

problem_size: {width: 4096, height: 4096}
block: [block_x, block_y]
items_per_block: [block_x * tile_x, block_y * tile_y]

arguments:
  output: {type: float, size: width * height, access: write}
  input: {type: float, size: (width + filter_size - 1) * (height + filter_size - 1), fill: random}
  weights: {type: float, size: filter_size ** 2, fill: random, memory: constant}
  width: {type: int32, value: width}
  height: {type: int32, value: height}
