#include "kernels/clustering/pipeline.hpp"

#include <cuda_runtime.h>

#include <algorithm>
#include <string>

namespace launchfit::clustering {
namespace {

void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  throw DeviceError(std::string{"clustering: "} + action + ": " + cudaGetErrorString(result));
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return event;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

}  // namespace

void Pipeline::Release::operator()(void* memory) const { cudaFree(memory); }
void Pipeline::Release::operator()(CUstream_st* stream) const { cudaStreamDestroy(stream); }
void Pipeline::Release::operator()(CUevent_st* event) const { cudaEventDestroy(event); }

template <typename T>
T* Pipeline::allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocating memory");
  return static_cast<T*>(memory_.emplace_back(memory).get());
}

template <typename T>
T* Pipeline::upload(T* device, const std::vector<T>& values) {
  check(cudaMemcpyAsync(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                        stream_.get()),
        "copying to the GPU");
  return device;
}

template <typename T>
void Pipeline::download(std::vector<T>& values, const T* device, std::size_t count) {
  values.resize(count);
  check(cudaMemcpyAsync(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost,
                        stream_.get()),
        "copying from the GPU");
  check(cudaStreamSynchronize(stream_.get()), "running the kernels");
}

Pipeline::Pipeline(const IKernelSizeOptimizer& optimizer, const Calorimeter& calorimeter)
    : optimizer_(optimizer), stream_(new_stream()), start_(new_event()), stop_(new_event()) {
  const auto copy_of = [this]<typename T>(const std::vector<T>& values) {
    return upload(allocate<T>(values.size()), values);
  };
  const std::size_t cells = calorimeter.cells.size();
  energies_ = allocate<float>(cells);
  workspace_ = {.cell_count = static_cast<int>(cells),
                .cells = copy_of(calorimeter.cells),
                .first_neighbour = copy_of(calorimeter.first_neighbour),
                .neighbours = copy_of(calorimeter.neighbours),
                .energies = energies_,
                .counters = allocate<Counters>(1),
                .tags = allocate<Tag>(cells),
                .pairs = allocate<CellPair>(calorimeter.neighbours.size() / 2),
                .cluster_of_seed = allocate<int>(cells),
                .seed_of_cell = allocate<int>(cells),
                .sums = allocate<ClusterSums>(cells),
                .clusters = allocate<Cluster>(cells),
                .seen = copy_of(std::vector<SeenSizes>(StepCount))};
}

const Clusters& Pipeline::process(const std::vector<float>& energies, LaunchTimes* times_us) {
  if (std::ssize(energies) != workspace_.cell_count) {
    throw ArgumentError("clustering: an event needs one energy for each cell");
  }
  upload(energies_, energies);
  check(cudaMemsetAsync(workspace_.counters, 0, sizeof(Counters), stream_.get()),
        "clearing counters");
  for (const Step step : {ClassifyCells, FindPairs}) launch(step, times_us);
  if (optimizer_.can_use_cooperative_groups()) {
    launch(GrowCooperatively, times_us);
  } else {
    grow_by_repeated_launches(times_us);
  }
  for (const Step step : {NumberClusters, AttachCells, SumCells, FinishClusters})
    launch(step, times_us);

  download(result_.clusters, workspace_.clusters,
           static_cast<std::size_t>(read_counters().clusters));
  download(result_.seed_of_cell, workspace_.seed_of_cell, energies.size());
  std::ranges::sort(result_.clusters, {}, &Cluster::seed);
  return result_;
}

std::vector<SeenSizes> Pipeline::seen_sizes() {
  std::vector<SeenSizes> seen;
  download(seen, workspace_.seen, StepCount);
  return seen;
}

void Pipeline::launch(Step step, LaunchTimes* times_us) {
  const KernelInfo& kernel = kernels()[step];
  const LaunchConfiguration sizes = optimizer_.get_launch_configuration(kernel.tool, kernel.index);
  const dim3 grid{static_cast<unsigned>(sizes.grid_x)};
  const dim3 block{static_cast<unsigned>(sizes.block_x)};
  void* argument = &workspace_;

  if (times_us != nullptr) check(cudaEventRecord(start_.get(), stream_.get()), "timing");
  check(step == GrowCooperatively
            ? cudaLaunchCooperativeKernel(kernel.pointer, grid, block, &argument, 0, stream_.get())
            : cudaLaunchKernel(kernel.pointer, grid, block, &argument, 0, stream_.get()),
        kernel.name);
  if (times_us == nullptr) return;
  float milliseconds = 0;
  check(cudaEventRecord(stop_.get(), stream_.get()), "timing");
  check(cudaEventSynchronize(stop_.get()), kernel.name);
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "timing");
  (*times_us)[step].push_back(1000.0 * milliseconds);
}

void Pipeline::grow_by_repeated_launches(LaunchTimes* times_us) {
  // Asking whether anything changed costs more than a launch, so ask only about every eighth.
  constexpr int launches_per_question = 8;
  do {
    for (int i = 1; i < launches_per_question; ++i) launch(GrowOnce, times_us);
    check(cudaMemsetAsync(&workspace_.counters->changed, 0, sizeof(int), stream_.get()),
          "clearing counters");
    launch(GrowOnce, times_us);
  } while (read_counters().changed != 0);
}

Counters Pipeline::read_counters() {
  std::vector<Counters> counters;
  download(counters, workspace_.counters, 1);
  return counters.front();
}

}  // namespace launchfit::clustering
