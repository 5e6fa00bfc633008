#include "kernels/clustering/pipeline.hpp"

#include <algorithm>

namespace launchfit::clustering {

using cudart::check;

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
    : optimizer_(optimizer) {
  const auto copy_of = [this]<typename T>(const std::vector<T>& values) {
    return upload(memory_.allocate<T>(values.size()), values);
  };
  const std::size_t cells = calorimeter.cells.size();
  energies_ = memory_.allocate<float>(cells);
  workspace_ = {.cell_count = static_cast<int>(cells),
                .cells = copy_of(calorimeter.cells),
                .first_neighbour = copy_of(calorimeter.first_neighbour),
                .neighbours = copy_of(calorimeter.neighbours),
                .energies = energies_,
                .counters = memory_.allocate<Counters>(1),
                .tags = memory_.allocate<Tag>(cells),
                .pairs = memory_.allocate<CellPair>(calorimeter.neighbours.size() / 2),
                .cluster_of_seed = memory_.allocate<int>(cells),
                .seed_of_cell = memory_.allocate<int>(cells),
                .sums = memory_.allocate<ClusterSums>(cells),
                .clusters = memory_.allocate<Cluster>(cells),
                .seen = copy_of(std::vector<SeenSizes>(StepCount))};
}

const Clusters& Pipeline::process(const std::vector<float>& energies) {
  enqueue(upload_event(energies_, energies), nullptr);
  return result();
}

const float* Pipeline::keep(const std::vector<float>& energies) {
  const float* const kept = upload_event(memory_.allocate<float>(energies.size()), energies);
  check(cudaStreamSynchronize(stream_.get()), "copying to the GPU");
  return kept;
}

void Pipeline::cluster(const float* kept, LaunchTimes* times_us) {
  enqueue(kept, times_us);
  check(cudaStreamSynchronize(stream_.get()), "running the kernels");
}

const float* Pipeline::upload_event(float* device, const std::vector<float>& energies) {
  if (std::ssize(energies) != workspace_.cell_count) {
    throw ArgumentError("clustering: an event needs one energy for each cell");
  }
  return upload(device, energies);
}

void Pipeline::enqueue(const float* energies, LaunchTimes* times_us) {
  workspace_.energies = energies;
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
}

const Clusters& Pipeline::result() {
  download(result_.clusters, workspace_.clusters,
           static_cast<std::size_t>(read_counters().clusters));
  download(result_.seed_of_cell, workspace_.seed_of_cell,
           static_cast<std::size_t>(workspace_.cell_count));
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
  const auto enqueue = [&] {
    cudart::launch(kernel.pointer, sizes.grid_x, sizes.block_x, &workspace_,
                   step == GrowCooperatively, stream_.get());
  };
  if (times_us == nullptr) {
    enqueue();
  } else {
    (*times_us)[step].push_back(timer_.time_us(stream_.get(), enqueue));
  }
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
