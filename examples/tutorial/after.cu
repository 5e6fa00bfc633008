// Adds up the spectrum of many events, and prints the count in its highest bin.

#include <chrono>
#include <cstdio>

#include <launchfit/service.hpp>

#include "kernels.cuh"

int main() try {
  launchfit::Service service{launchfit::load_options()};
  const launchfit::LaunchConfiguration old_sizes{/*grid*/ 0, 0, 0, /*block*/ 256, 1, 1};
  launchfit::KernelLimits per_item;
  per_item.coverage = launchfit::Coverage::ThreadPerItem;
  const auto calibrating = service.add_kernel("calibrate", 0, calibrate, per_item, old_sizes);
  const auto counting = service.add_kernel("histogram", 0, histogram, {}, old_sizes);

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
    launchfit::Launch launch = calibrating.lookup(count);
    calibrate<<<launch.grid_x, launch.block_x>>>(energies, count, event);
    launch = counting.lookup(count);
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
} catch (const launchfit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
