// Runs the winner that `launchfit export` wrote to tuned.hpp. It needs neither NVRTC nor Launchfit.

#include <algorithm>
#include <cstdio>
#include <vector>

#include "scale.cuh"
#include "tuned.hpp"

int main() try {
  constexpr int count = 1 << 26;
  constexpr int launches = 100;
  constexpr std::size_t bytes = count * sizeof(float);
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, 0);
  std::vector<float> values(count, 3);
  float* x = nullptr;
  float* y = nullptr;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, values.data(), bytes, cudaMemcpyHostToDevice);

  const auto launch = [&](auto tuned) {
    using Tuned = decltype(tuned);
    launch_scale<Tuned::THREADS, Tuned::ITEMS>(y, x, count, nullptr);
  };
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (int i = -launches; i < launches; ++i) {
    if (i == 0) cudaEventRecord(start);
    launchfit_tuned::scale::dispatch(launch, 10 * gpu.major + gpu.minor, count);
  }
  cudaEventRecord(stop);

  cudaMemcpy(values.data(), y, bytes, cudaMemcpyDeviceToHost);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  const bool is_right = std::count(values.begin(), values.end(), 6.0F) == count;
  std::printf("%.2f us a launch: %s\n", 1e3 * milliseconds / launches,
              is_right ? "correct" : "WRONG");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
