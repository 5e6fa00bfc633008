// Tunes a kernel's block and unrolling on first use, checks every candidate, and saves the winner
// in sizes.json. The next run finds it there.

#include <cstdio>
#include <map>
#include <vector>

#include <launchfit/service.hpp>
#include <launchfit/tuner.hpp>

template <int Unroll>
__global__ void twice(float* values, int count) {
  const int block = static_cast<int>(blockDim.x);
  const int first = static_cast<int>(blockIdx.x * blockDim.x * Unroll + threadIdx.x);
  for (int step = 0; step < Unroll; ++step) {
    if (first + step * block < count) values[first + step * block] *= 2;
  }
}

int main() try {
  using namespace launchfit;
  constexpr int count = 10'000'000;
  const std::map<int, void (*)(float*, int)> kernels{{1, twice<1>}, {4, twice<4>}, {8, twice<8>}};
  std::vector<float> host(count, 1.5F);
  float* values = nullptr;
  Service service;
  service.initialize_CUDA();
  cudaMalloc(&values, count * sizeof(float));
  cudaMemcpy(values, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);

  TuningProblem problem;
  problem.name = "Twice";
  problem.size = count;
  problem.space.add("block", {128, 256, 512, 1024}).add("unroll", {1, 4, 8});
  problem.geometry = [&](const Parameters& p) {
    return Geometry{
        {p.get("block")}, kernels.at(p.get("unroll")), Extent{p.get("block") * p.get("unroll")}};
  };
  problem.launch = [&](const Variant& v, cudaStream_t stream) {
    kernels.at(v.parameters.get("unroll"))<<<v.launch.grid_x, v.launch.block_x, 0, stream>>>(values,
                                                                                             count);
  };
  problem.in_place = {{values, count}};
  problem.checks = {Check::values(values, std::vector<float>(count, 3.0F))};
  const Variant best = serve_or_tune(service, problem);
  problem.launch(best, nullptr);

  cudaMemcpy(host.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(values);
  const bool right = cudaGetLastError() == cudaSuccess && host == std::vector<float>(count, 3.0F);
  std::printf("%s (%s): %s\n", best.parameters.text().c_str(), to_string(best.launch.origin),
              right ? "correct" : "WRONG");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
