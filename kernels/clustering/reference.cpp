#include "kernels/clustering/reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <span>

namespace launchfit::clustering {
namespace {

std::size_t at(int index) { return static_cast<std::size_t>(index); }

std::span<const int> neighbours_of(const Calorimeter& calorimeter, int cell) {
  const int* const all = calorimeter.neighbours.data();
  return {all + calorimeter.first_neighbour[at(cell)],
          all + calorimeter.first_neighbour[at(cell + 1)]};
}

std::vector<int> assign_cells(const Calorimeter& calorimeter, const std::vector<float>& energies) {
  const auto significance = [&](int cell) {
    return std::abs(energies[at(cell)]) / calorimeter.cells[at(cell)].noise;
  };
  std::vector<std::pair<float, int>> seeds;
  for (int cell = 0; cell < std::ssize(energies); ++cell) {
    if (significance(cell) > seed_threshold) seeds.emplace_back(significance(cell), cell);
  }
  // Strongest first, so whichever cluster reaches a cell first has the best claim to it.
  std::ranges::sort(seeds, std::greater{});

  std::vector<int> seed_of_cell(energies.size(), no_cluster);
  for (const auto& [strength, seed] : seeds) {
    std::vector<int> reached{seed};
    while (!reached.empty()) {
      const int cell = reached.back();
      reached.pop_back();
      if (seed_of_cell[at(cell)] != no_cluster || significance(cell) <= edge_threshold) continue;
      seed_of_cell[at(cell)] = seed;
      if (significance(cell) <= grow_threshold) continue;
      std::ranges::copy(neighbours_of(calorimeter, cell), std::back_inserter(reached));
    }
  }
  return seed_of_cell;
}

/// False for NaN.
bool is_small(double error, double scale) { return std::abs(error) <= 1e-9 * std::max(1.0, scale); }

}  // namespace

Clusters cluster_on_cpu(const Calorimeter& calorimeter, const std::vector<float>& energies) {
  struct Totals {
    int cells = 0;
    double energy = 0;
    double x = 0;
    double y = 0;
    double z = 0;
  };
  Clusters result{assign_cells(calorimeter, energies), {}};
  std::map<int, Totals> by_seed;
  for (std::size_t cell = 0; cell < energies.size(); ++cell) {
    if (result.seed_of_cell[cell] == no_cluster) continue;
    Totals& totals = by_seed[result.seed_of_cell[cell]];
    const double weight = std::abs(energies[cell]);
    totals.cells += 1;
    totals.energy += energies[cell];
    totals.x += weight * calorimeter.cells[cell].x;
    totals.y += weight * calorimeter.cells[cell].y;
    totals.z += weight * calorimeter.cells[cell].z;
  }
  for (const auto& [seed, totals] : by_seed) {
    result.clusters.push_back({seed, totals.cells, totals.energy,
                               std::asinh(totals.z / std::hypot(totals.x, totals.y)),
                               std::atan2(totals.y, totals.x)});
  }
  return result;
}

std::optional<std::string> first_difference(const Clusters& found, const Clusters& expected) {
  using std::to_string;
  if (found.clusters.size() != expected.clusters.size()) {
    return to_string(found.clusters.size()) + " clusters in place of " +
           to_string(expected.clusters.size());
  }
  if (found.seed_of_cell != expected.seed_of_cell) {
    const auto wrong = std::ranges::mismatch(found.seed_of_cell, expected.seed_of_cell).in1;
    return "the wrong cluster for cell " + to_string(wrong - found.seed_of_cell.begin());
  }
  for (std::size_t i = 0; i < found.clusters.size(); ++i) {
    const Cluster& a = found.clusters[i];
    const Cluster& b = expected.clusters[i];
    if (a.seed != b.seed || a.cells != b.cells ||
        !is_small(a.energy - b.energy, std::abs(b.energy)) || !is_small(a.eta - b.eta, 1) ||
        !is_small(std::remainder(a.phi - b.phi, 2 * std::numbers::pi), 1)) {
      return "the wrong size, energy or position for the cluster of seed " + to_string(b.seed);
    }
  }
  return std::nullopt;
}

}  // namespace launchfit::clustering
