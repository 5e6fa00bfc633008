#include "kernels/clustering/calorimeter.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace launchfit::clustering {
namespace {

constexpr int layers = 4;
constexpr int eta_bins = 186;
constexpr int phi_bins = 256;
constexpr int cell_count = layers * eta_bins * phi_bins;

struct Position {
  int layer;
  int eta;
  int phi;
};

Position position_of(int cell) {
  return {cell / (eta_bins * phi_bins), cell / phi_bins % eta_bins, cell % phi_bins};
}

/// Phi wraps round. Off the other edges there is no cell, and this gives -1.
int cell_at(int layer, int eta, int phi) {
  if (layer < 0 || layer >= layers || eta < 0 || eta >= eta_bins) return -1;
  return (layer * eta_bins + eta) * phi_bins + (phi + phi_bins) % phi_bins;
}

Cell make_cell(const Position& at) {
  const double radius_mm = 1500 + 250 * at.layer;
  const double eta = 5 * ((at.eta + 0.5) / eta_bins - 0.5);
  const double phi = 2 * std::numbers::pi * (at.phi + 0.5) / phi_bins;
  const double noise_mev = (20 + 15 * at.layer) * (1 + 0.3 * eta * eta);
  return {static_cast<float>(radius_mm * std::cos(phi)),
          static_cast<float>(radius_mm * std::sin(phi)),
          static_cast<float>(radius_mm * std::sinh(eta)), static_cast<float>(noise_mev)};
}

void add_neighbours(std::vector<int>& neighbours, const Position& at) {
  const auto add = [&](int cell) {
    if (cell >= 0) neighbours.push_back(cell);
  };
  for (int eta = -1; eta <= 1; ++eta) {
    for (int phi = -1; phi <= 1; ++phi) {
      if (eta != 0 || phi != 0) add(cell_at(at.layer, at.eta + eta, at.phi + phi));
    }
  }
  add(cell_at(at.layer - 1, at.eta, at.phi));
  add(cell_at(at.layer + 1, at.eta, at.phi));
}

void add_shower(std::vector<float>& energies, std::mt19937& random) {
  constexpr int reach = 5;
  const Position core = position_of(std::uniform_int_distribution{0, cell_count - 1}(random));
  const double peak_mev = std::lognormal_distribution{6.0, 1.0}(random);
  const double width = std::uniform_real_distribution{0.4, 1.2}(random);
  for (int layer = 0; layer < layers; ++layer) {
    for (int eta = -reach; eta <= reach; ++eta) {
      for (int phi = -reach; phi <= reach; ++phi) {
        const int cell = cell_at(layer, core.eta + eta, core.phi + phi);
        if (cell < 0) continue;
        const double falloff = std::hypot(eta, phi) / width + std::abs(layer - core.layer);
        energies[static_cast<std::size_t>(cell)] +=
            static_cast<float>(peak_mev * std::exp(-falloff));
      }
    }
  }
}

}  // namespace

Calorimeter make_calorimeter() {
  Calorimeter calorimeter;
  calorimeter.first_neighbour.push_back(0);
  for (int cell = 0; cell < cell_count; ++cell) {
    calorimeter.cells.push_back(make_cell(position_of(cell)));
    add_neighbours(calorimeter.neighbours, position_of(cell));
    calorimeter.first_neighbour.push_back(static_cast<int>(calorimeter.neighbours.size()));
  }
  return calorimeter;
}

std::vector<float> make_event(const Calorimeter& calorimeter, std::uint32_t random_seed) {
  std::mt19937 random{random_seed};
  std::normal_distribution<float> unit_noise;
  std::vector<float> energies;
  energies.reserve(calorimeter.cells.size());
  for (const Cell& cell : calorimeter.cells) energies.push_back(cell.noise * unit_noise(random));
  const auto showers = std::lround(std::pow(10, std::uniform_real_distribution{1.0, 3.0}(random)));
  for (long shower = 0; shower < showers; ++shower) add_shower(energies, random);
  return energies;
}

}  // namespace launchfit::clustering
