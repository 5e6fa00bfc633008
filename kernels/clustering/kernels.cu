#include "kernels/clustering/kernels.hpp"

#include <cooperative_groups.h>

namespace launchfit::clustering {
namespace {

constexpr Tag not_growing = 0;
constexpr Tag no_seed_yet = 1;

/// Grid-stride, with a wide index because a profile may ask for any grid.
template <typename Body>
__device__ void for_each_item(int count, Body body) {
  const long long stride = static_cast<long long>(gridDim.x) * blockDim.x;
  for (long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
       i += stride) {
    body(static_cast<int>(i));
  }
}

__device__ void note_sizes(const Workspace& w, Step step) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    w.seen[step] = {static_cast<int>(gridDim.x), static_cast<int>(blockDim.x)};
  }
}

__device__ float significance(const Workspace& w, int cell) {
  return fabsf(w.energies[cell]) / w.cells[cell].noise;
}

/// Positive floats order as their bits do.
__device__ Tag seed_tag(float strength, int cell) {
  return Tag{__float_as_uint(strength)} << 32U | static_cast<unsigned>(cell);
}

__device__ int seed_of(Tag tag) {
  return tag > no_seed_yet ? static_cast<int>(tag & 0xffffffffU) : no_cluster;
}

/// Gives both cells of each pair the higher of their tags. True if this thread changed one.
__device__ bool spread_tags(const Workspace& w) {
  const volatile Tag* const tags = w.tags;
  bool changed = false;
  for_each_item(w.counters->pairs, [&](int i) {
    const CellPair pair = w.pairs[i];
    const Tag first = tags[pair.first];
    const Tag second = tags[pair.second];
    if (first == second) return;
    atomicMax(&w.tags[first < second ? pair.first : pair.second], first < second ? second : first);
    changed = true;
  });
  return changed;
}

}  // namespace

__global__ void classify_cells(Workspace w) {
  note_sizes(w, ClassifyCells);
  for_each_item(w.cell_count, [&](int cell) {
    const float strength = significance(w, cell);
    const Tag unseeded = strength > grow_threshold ? no_seed_yet : not_growing;
    w.tags[cell] = strength > seed_threshold ? seed_tag(strength, cell) : unseeded;
  });
}

__global__ void find_pairs(Workspace w) {
  note_sizes(w, FindPairs);
  for_each_item(w.cell_count, [&](int cell) {
    if (w.tags[cell] == not_growing) return;
    for (int i = w.first_neighbour[cell]; i < w.first_neighbour[cell + 1]; ++i) {
      const int other = w.neighbours[i];
      if (other > cell && w.tags[other] != not_growing) {
        w.pairs[atomicAdd(&w.counters->pairs, 1)] = {cell, other};
      }
    }
  });
}

__global__ void grow_cooperatively(Workspace w) {
  note_sizes(w, GrowCooperatively);
  // It only rises, and only if this round changed something, so every thread decides alike even
  // when a faster one is already in the next round.
  volatile int* const last_changing_round = &w.counters->last_changing_round;
  for (int round = 1;; ++round) {
    if (spread_tags(w)) *last_changing_round = round;
    cooperative_groups::this_grid().sync();
    if (*last_changing_round < round) return;
  }
}

__global__ void grow_once(Workspace w) {
  note_sizes(w, GrowOnce);
  if (spread_tags(w)) w.counters->changed = 1;
}

__global__ void number_clusters(Workspace w) {
  note_sizes(w, NumberClusters);
  for_each_item(w.cell_count, [&](int cell) {
    if (seed_of(w.tags[cell]) != cell) return;
    const int cluster = atomicAdd(&w.counters->clusters, 1);
    w.cluster_of_seed[cell] = cluster;
    w.sums[cluster] = {cell, 0, 0, 0, 0, 0};
  });
}

__global__ void attach_cells(Workspace w) {
  note_sizes(w, AttachCells);
  for_each_item(w.cell_count, [&](int cell) {
    Tag best = w.tags[cell];
    if (best == not_growing && significance(w, cell) > edge_threshold) {
      for (int i = w.first_neighbour[cell]; i < w.first_neighbour[cell + 1]; ++i) {
        best = max(best, w.tags[w.neighbours[i]]);
      }
    }
    w.seed_of_cell[cell] = seed_of(best);
  });
}

__global__ void sum_cells(Workspace w) {
  note_sizes(w, SumCells);
  for_each_item(w.cell_count, [&](int cell) {
    const int seed = w.seed_of_cell[cell];
    if (seed == no_cluster) return;
    ClusterSums& sums = w.sums[w.cluster_of_seed[seed]];
    const double energy = w.energies[cell];
    atomicAdd(&sums.cells, 1);
    atomicAdd(&sums.energy, energy);
    atomicAdd(&sums.x, fabs(energy) * w.cells[cell].x);
    atomicAdd(&sums.y, fabs(energy) * w.cells[cell].y);
    atomicAdd(&sums.z, fabs(energy) * w.cells[cell].z);
  });
}

__global__ void finish_clusters(Workspace w) {
  note_sizes(w, FinishClusters);
  for_each_item(w.counters->clusters, [&](int cluster) {
    const ClusterSums sums = w.sums[cluster];
    w.clusters[cluster] = {sums.seed, sums.cells, sums.energy,
                           asinh(sums.z / hypot(sums.x, sums.y)), atan2(sums.y, sums.x)};
  });
}

const std::array<KernelInfo, StepCount>& kernels() {
  const auto pointer = [](void (*kernel)(Workspace)) { return reinterpret_cast<void*>(kernel); };
  static const std::array<KernelInfo, StepCount> table{{
      {"Clustering", 0, "classify_cells", pointer(classify_cells)},
      {"Clustering", 1, "find_pairs", pointer(find_pairs)},
      {"Clustering", 2, "grow_cooperatively", pointer(grow_cooperatively)},
      {"Clustering", 3, "grow_once", pointer(grow_once)},
      {"Clustering", 4, "number_clusters", pointer(number_clusters)},
      {"Clustering", 5, "attach_cells", pointer(attach_cells)},
      {"ClusterMoments", 0, "sum_cells", pointer(sum_cells)},
      {"ClusterMoments", 1, "finish_clusters", pointer(finish_clusters)},
  }};
  return table;
}

void register_kernels(IKernelSizeOptimizer& optimizer, const Calorimeter& calorimeter) {
  constexpr int block_hint = 256;
  constexpr int many_clusters = 4096;  // Striding covers an event that has more.
  const int cells = static_cast<int>(calorimeter.cells.size());
  const int pairs = static_cast<int>(calorimeter.neighbours.size() / 2);
  const std::array<int, StepCount> items{cells, cells, pairs, pairs,
                                         cells, cells, cells, many_clusters};
  for (std::size_t step = 0; step < StepCount; ++step) {
    KernelInfo kernel = kernels()[step];
    const int grid_hint = step == GrowCooperatively ? IKernelSizeOptimizer::CooperativeLaunch
                                                    : (items[step] + block_hint - 1) / block_hint;
    optimizer.register_kernels(kernel.tool, 1, &kernel.pointer, &block_hint, &grid_hint,
                               &items[step], kernel.index);
  }
}

}  // namespace launchfit::clustering
