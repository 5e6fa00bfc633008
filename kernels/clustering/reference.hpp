#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/clustering/calorimeter.hpp"

namespace launchfit::clustering {

/// Topological clustering on the CPU, by flood fill.
///
/// A cluster is a connected group of cells above the growing threshold that holds a seed, plus the
/// cells round it. An edge cell that touches several clusters joins that of the strongest seed.
Clusters cluster_on_cpu(const Calorimeter& calorimeter, const std::vector<float>& energies);

/// The first way in which `found` is wrong, if it is. Membership must be exact, and sums may
/// differ by rounding.
std::optional<std::string> first_difference(const Clusters& found, const Clusters& expected);

}  // namespace launchfit::clustering
