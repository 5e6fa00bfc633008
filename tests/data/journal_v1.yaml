kernel: twice
source: moody.cu
parameters:
  mood: [0, 1, 2, 3, 4, 8]
  delay: [30, 10, 20]
  unread: [0.5, text]
constraints: [mood == 0 or delay == 30 and unread == 0.5]
problem_size: {count: 1001}
block: 2048 if delay == 20 else 128
search: exhaustive
arguments:
  output: {type: float, size: count, access: write, reference: 2 * i + 2, tolerance: {relative: 1e-6}}
  input: {type: float, size: count, fill: i + 1}
  count: {type: int, value: count}
