// A plain CUDA program of 30 kernels on 1 GiB, for timing a survey. It prints each kernel's time.
// Usage: launchfit_survey_job EVENTS
// With REGISTRATIONS defined, registrations.h has those that a survey printed, and sets `lookups`.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#ifdef REGISTRATIONS
#include <functional>
#include <map>

#include <launchfit/service.hpp>
#endif

constexpr int kernel_count = 30;
constexpr int array_count = 32;
constexpr int array_items = 1 << 23;

/// Every other kernel loops over its grid, and they differ in their arithmetic.
template <int Number>
__global__ void stage(float* out, const float* in, int count) {
  const int step = Number % 2 == 0 ? count : static_cast<int>(gridDim.x * blockDim.x);
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count; i += step) {
    float value = in[i] + static_cast<float>(i % 1000);
    for (int turn = 0; turn < Number % 7; ++turn) value = sinf(value) + 1;
    out[i] = out[i] / 2 + value;
  }
}

namespace {

struct Stage {
  void (*kernel)(float*, const float*, int);
  int count;
  int block;
  int grid;
  float milliseconds = 0;
};

/// Their sizes are those that people write by hand: mostly sound, and sometimes not.
template <int... Numbers>
std::vector<Stage> all_stages(std::integer_sequence<int, Numbers...> /*numbers*/) {
  const auto stage_of = [](auto kernel, int number) {
    const int count = array_items / (1 + number % 3) - 17;
    const int block = 32 << (number % 5);
    return Stage{kernel, count, block, number % 2 == 0 ? (count + block - 1) / block : 40 * number};
  };
  return {stage_of(stage<Numbers>, Numbers)...};
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::vector<Stage> stages = all_stages(std::make_integer_sequence<int, kernel_count>{});
#ifdef REGISTRATIONS
  launchfit::Service service;
  std::map<std::size_t, std::function<launchfit::Launch(int threads)>> lookups;
#include "registrations.h"
#endif
  std::vector<float*> arrays(array_count);
  for (float*& array : arrays) {
    cudaMalloc(&array, array_items * sizeof(float));
    cudaMemset(array, 0, array_items * sizeof(float));
  }
  std::vector<cudaEvent_t> marks(stages.size() + 1);
  for (cudaEvent_t& mark : marks) cudaEventCreate(&mark);

  const int events = words.empty() ? 100 : std::stoi(words[0]);
  for (int event = 0; event <= events; ++event) {
    cudaEventRecord(marks[0]);
    for (std::size_t i = 0; i < stages.size(); ++i) {
      Stage now = stages[i];  // NOLINT(misc-const-correctness): a look-up may change it.
#ifdef REGISTRATIONS
      if (const auto lookup = lookups.find(i); lookup != lookups.end()) {
        const launchfit::Launch sizes = lookup->second(now.grid * now.block);
        now.grid = sizes.grid_x;
        now.block = sizes.block_x;
      }
#endif
      now.kernel<<<now.grid, now.block>>>(arrays[i + 2], arrays[i], now.count);
      cudaEventRecord(marks[i + 1]);
    }
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    // The first event loads the kernels.
    for (std::size_t i = 0; event > 0 && i < stages.size(); ++i) {
      float milliseconds = 0;
      cudaEventElapsedTime(&milliseconds, marks[i], marks[i + 1]);
      stages[i].milliseconds += milliseconds;
    }
  }
  for (const Stage& each : stages) std::printf("%g\n", static_cast<double>(each.milliseconds));
}
