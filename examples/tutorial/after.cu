// Adds up the spectrum of many events, and prints the count in its highest bin.

#include <chrono>
#include <cstdio>

#include <launchfit/service.hpp>

#include "kernels.cuh"

int main() {
  launchfit::Service service{launchfit::load_options()};
  const launchfit::KernelHandle handle = service.add_kernel("histogram", 0, histogram);

  constexpr int count = 4'000'037;
  constexpr int events = 10'000;
  float* energies = nullptr;
  int* bins = nullptr;
  int* peak = nullptr;
  cudaMalloc(&energies, count * sizeof(float));
  cudaMalloc(&bins, bin_count * sizeof(int));
  cudaMalloc(&peak, sizeof(int));
  cudaMemset(bins, 0, bin_count * sizeof(int));

  int highest = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int event = 0; event < events; ++event) {
    calibrate<<<(count + 255) / 256, 256>>>(energies, count, event);
    const launchfit::Launch launch = handle.lookup(count);
    histogram<<<launch.grid_x, launch.block_x>>>(bins, energies, count);
    find_peak<<<1, peak_threads>>>(peak, bins);
    if (const cudaError_t error = cudaMemcpy(&highest, peak, sizeof(int), cudaMemcpyDefault)) {
      std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
      return 1;
    }
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("peak %d, in %.2f s\n", highest, time.count());
  service.finalize();
}
