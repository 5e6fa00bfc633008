#pragma once

#include <array>
#include <cstddef>

#include <launchfit/optimizer.hpp>
#include "kernels/clustering/calorimeter.hpp"

namespace launchfit::clustering {

/// The kernels, in the order that they run. An event takes one of the two that grow.
enum Step : std::size_t {
  ClassifyCells,
  FindPairs,
  GrowCooperatively,
  GrowOnce,
  NumberClusters,
  AttachCells,
  SumCells,
  FinishClusters,
  StepCount,
};

struct KernelInfo {
  const char* tool;
  int index;
  const char* name;
  void* pointer;  ///< A `__global__` function of one `Workspace`.
};

const std::array<KernelInfo, StepCount>& kernels();

/// Registers them all, under "Clustering" and "ClusterMoments".
void register_kernels(IKernelSizeOptimizer& optimizer, const Calorimeter& calorimeter);

/// Higher for a stronger seed. Growing spreads the highest through each group of cells.
using Tag = unsigned long long;

struct CellPair {
  int first;
  int second;
};

struct ClusterSums {
  int seed;
  int cells;
  double energy;
  double x;
  double y;
  double z;
};

/// Zeroed before each event.
struct Counters {
  int pairs;
  int clusters;
  int changed;
  int last_changing_round;
};

/// A kernel's own `gridDim.x` and `blockDim.x`.
struct SeenSizes {
  int grid;
  int block;
};

/// One stream's device memory.
struct Workspace {
  int cell_count;
  const Cell* cells;
  const int* first_neighbour;
  const int* neighbours;
  const float* energies;
  Counters* counters;
  Tag* tags;
  CellPair* pairs;
  int* cluster_of_seed;
  int* seed_of_cell;
  ClusterSums* sums;
  Cluster* clusters;
  SeenSizes* seen;  ///< By step.
};

}  // namespace launchfit::clustering
