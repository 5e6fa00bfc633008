// Registers one kernel, launches it with the sizes that it is given, and saves them in sizes.json.

#include <cstdio>
#include <vector>

#include <launchfit/service.hpp>

__global__ void fill(float* values, int count, float value) {
  const int stride = static_cast<int>(gridDim.x * blockDim.x);
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count; i += stride) {
    values[i] = value;
  }
}

int main() try {
  constexpr int count = 1'000'000;

  launchfit::Options options;
  options.kernel_size_input = {"sizes.json"};  // serve what the last run saved
  launchfit::Service service{options};
  const launchfit::KernelHandle kernel = service.add_kernel("Fill", 0, fill);

  float* values = nullptr;
  cudaMalloc(&values, count * sizeof(float));
  const launchfit::Launch launch = kernel.lookup(count);
  fill<<<launch.grid_x, launch.block_x>>>(values, count, 1.5F);
  service.finalize();  // saves sizes.json

  std::vector<float> result(count);
  cudaMemcpy(result.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(values);
  const bool right = cudaGetLastError() == cudaSuccess && result == std::vector<float>(count, 1.5F);
  std::printf("%d blocks of %d threads (%s): %s\n", launch.grid_x, launch.block_x,
              to_string(launch.origin), right ? "correct" : "WRONG");
  return right ? 0 : 1;
} catch (const launchfit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
