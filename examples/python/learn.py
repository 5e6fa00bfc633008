"""Learns the sizes of a CuPy kernel while it runs, and saves them in sizes.json."""

import cupy
import launchfit

SOURCE = """
extern "C" __global__ void count_bins(int* bins, const float* values, int count) {
  __shared__ int own[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(&own[int(values[i] * 4095)], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) atomicAdd(&bins[i], own[i]);
}
"""
COUNT, EVENTS = 20_000_000, 10_000

# A service that learns is best made before CUDA starts.
with launchfit.Service(learn=True) as service:
    count_bins = cupy.RawKernel(SOURCE, "count_bins")
    kernel = service.add_kernel("CountBins", 0, count_bins, own_block=256)
    values = cupy.random.random(COUNT, dtype=cupy.float32)
    bins = cupy.zeros(4096, cupy.int32)
    print("at first:", kernel.best(COUNT))
    for _ in range(EVENTS):
        bins.fill(0)
        launch = kernel.lookup(COUNT)
        count_bins(launch.grid, launch.block, (bins, values, cupy.int32(COUNT)))
        assert bins.sum() == COUNT
    print("at last:", kernel.best(COUNT))
