source: stencil.cu
options: ["--maxrregcount={REGISTERS}"]

parameters:
  BLOCK_X: [32, 16, 64, 128]
  BLOCK_Y: [4, 2, 8]
  ROWS: [1, 2, 4, 8]
  REGISTERS: [64, 24]

problem_size: {width: 4096, height: 4096}

arguments:
  next: {type: float, size: width * height, access: write}
  texture: {type: float, fill: {random: 1, seed: 7}, texture: {extents: [width, height], address: clamp}}
  field: {type: float, size: width * height, fill: {random: 1, seed: 7}}  # The same values.
  width: {type: int, value: width}
  height: {type: int, value: height}

kernels:
  - kernel: diffuse<ROWS>
    block: [BLOCK_X, BLOCK_Y]
    items_per_block: [BLOCK_X, BLOCK_Y * ROWS]
    arguments: [next, texture, width, height]

reference: {kernel: diffuse_plainly, block: [32, 8], arguments: [next, field, width, height]}
