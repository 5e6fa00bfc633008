#pragma once

#include <cstdint>
#include <vector>

namespace launchfit::clustering {

// Thresholds on a cell's |energy| / noise.
inline constexpr float seed_threshold = 4;  ///< Above it, a cell starts a cluster.
inline constexpr float grow_threshold = 2;  ///< Above it, a cluster spreads through the cell.
inline constexpr float edge_threshold = 0;  ///< Above it, the cell joins a cluster that it touches.

inline constexpr int no_cluster = -1;

struct Cell {
  float x;
  float y;
  float z;
  float noise;
};

/// Concentric layers of cells. Cell i's neighbours are `neighbours[first_neighbour[i]]` up to
/// `neighbours[first_neighbour[i + 1]]`, and each of them lists i too.
struct Calorimeter {
  std::vector<Cell> cells;
  std::vector<int> first_neighbour;
  std::vector<int> neighbours;
};

struct Cluster {
  int seed;  ///< Its most significant cell; on a tie, the one with the higher index.
  int cells;
  double energy;
  double eta;  ///< With `phi`, the direction of the centre of |energy|.
  double phi;
};

struct Clusters {
  std::vector<int> seed_of_cell;  ///< `no_cluster` for a cell outside every cluster.
  std::vector<Cluster> clusters;  ///< In order of seed.
};

/// 190,464 cells in four layers.
Calorimeter make_calorimeter();

/// An energy for each cell of that calorimeter: noise, and from 10 to 1,000 showers.
std::vector<float> make_event(const Calorimeter& calorimeter, std::uint32_t random_seed);

}  // namespace launchfit::clustering
