kernel: twice
source: ../data/moody.cu
parameters: {mood: [0, 4], delay: [30, 10]}
search: exhaustive
constraints: [mood == 0 or delay == 10]
problem_size: {count: 1000}
block: 256
arguments:
  output: {type: float, size: count, access: write}
  input: {type: float, size: count, fill: random}
  count: {type: int32, value: count}
