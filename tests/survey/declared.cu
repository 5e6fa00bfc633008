// A program that uses the service, and declares limits that are too wide for two of its three
// kernels.

#include <cstdio>

#include <launchfit/service.hpp>

constexpr int items = 1 << 18;
constexpr int scratch_blocks = 1024;

__global__ void marks_blocks(int* marks, int* values) {
  if (threadIdx.x == 0) marks[blockIdx.x] = 1;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < items; i += gridDim.x * blockDim.x)
    ++values[i];
}

__global__ void needs_whole_blocks(int* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if ((blockIdx.x + 1) * blockDim.x <= items) ++values[i];
}

__global__ void is_free(int* values) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < items; i += gridDim.x * blockDim.x)
    ++values[i];
}

int main() try {
  int* marks = nullptr;
  int* values = nullptr;
  cudaMalloc(&marks, scratch_blocks * sizeof(int));
  cudaMalloc(&values, items * sizeof(int));
  cudaMemset(marks, 0, scratch_blocks * sizeof(int));
  launchfit::Service service{launchfit::load_options()};
  launchfit::KernelLimits per_item;
  per_item.coverage = launchfit::Coverage::ThreadPerItem;

  launchfit::Launch launch = service.add_kernel("Marks", 0, marks_blocks).lookup();
  marks_blocks<<<launch.grid_x, launch.block_x>>>(marks, values);
  launch = service.add_kernel("Whole", 0, needs_whole_blocks, per_item).lookup(items);
  needs_whole_blocks<<<launch.grid_x, launch.block_x>>>(values);
  launch = service.add_kernel("Free", 0, is_free).lookup();
  is_free<<<launch.grid_x, launch.block_x>>>(values);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
