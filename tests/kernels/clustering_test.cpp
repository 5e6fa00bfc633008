#include <algorithm>
#include <numbers>
#include <span>

#include "kernels/clustering/reference.hpp"
#include "tests/support/matchers.hpp"

namespace launchfit::test {
namespace {

using namespace clustering;

/// Cells in a row along z, each with a noise of 1.
Calorimeter row_of(int cells) {
  Calorimeter row{.cells = {}, .first_neighbour = {0}, .neighbours = {}};
  for (int i = 0; i < cells; ++i) {
    row.cells.push_back({0, 10, static_cast<float>(i), 1});
    if (i > 0) row.neighbours.push_back(i - 1);
    if (i + 1 < cells) row.neighbours.push_back(i + 1);
    row.first_neighbour.push_back(static_cast<int>(row.neighbours.size()));
  }
  return row;
}

TEST(ClusteringReference, AppliesTheThreeThresholds) {
  const std::vector<float> energies{1, 1, 3, 5, 1, -9, 0, 3, 4, 1};
  const Clusters found = cluster_on_cpu(row_of(10), energies);
  EXPECT_THAT(found.seed_of_cell, ElementsAre(-1, 3, 3, 3, 5, 5, -1, -1, -1, -1));
  ASSERT_EQ(found.clusters.size(), 2U);
  EXPECT_EQ(found.clusters[0].cells, 3);
  EXPECT_DOUBLE_EQ(found.clusters[0].energy, 9);
  EXPECT_DOUBLE_EQ(found.clusters[0].eta, std::asinh((1 * 1 + 3 * 2 + 5 * 3) / 90.0));
  EXPECT_DOUBLE_EQ(found.clusters[0].phi, std::numbers::pi / 2);
  EXPECT_DOUBLE_EQ(found.clusters[1].energy, -8);
}

TEST(ClusteringReference, SeedsThatTouchMakeOneCluster) {
  EXPECT_THAT(cluster_on_cpu(row_of(4), {5, 3, 6, 5}).seed_of_cell, ElementsAre(2, 2, 2, 2));
}

TEST(ClusteringReference, TheComparisonNoticesEachKindOfError) {
  const Clusters right = cluster_on_cpu(row_of(4), {5, 3, 1, 1});
  EXPECT_FALSE(first_difference(right, right));
  for (void (*spoil)(Clusters&) : std::initializer_list<void (*)(Clusters&)>{
           [](Clusters& c) { c.seed_of_cell[3] = 0; }, [](Clusters& c) { c.clusters.clear(); },
           [](Clusters& c) { ++c.clusters[0].cells; },
           [](Clusters& c) { c.clusters[0].energy += 0.01; },
           [](Clusters& c) { c.clusters[0].eta = std::nan(""); },
           [](Clusters& c) { c.clusters[0].phi += 0.01; }}) {
    Clusters wrong = right;
    spoil(wrong);
    EXPECT_TRUE(first_difference(wrong, right));
  }
}

TEST(Calorimeter, HasMutualNeighboursAndEventsOfManySizes) {
  const Calorimeter calorimeter = make_calorimeter();
  ASSERT_EQ(calorimeter.cells.size(), 190'464U);
  const auto neighbours_of = [&](int cell) {
    const auto first = calorimeter.first_neighbour.begin() + cell;
    return std::span{calorimeter.neighbours.begin() + first[0],
                     calorimeter.neighbours.begin() + first[1]};
  };
  for (int cell = 0; cell < 190'464; cell += 13) {
    for (const int other : neighbours_of(cell)) {
      ASSERT_EQ(std::ranges::count(neighbours_of(other), cell), 1) << cell << " and " << other;
    }
  }
  std::vector<std::size_t> sizes(5);
  for (std::uint32_t seed = 0; seed < sizes.size(); ++seed) {
    sizes[seed] = cluster_on_cpu(calorimeter, make_event(calorimeter, seed)).clusters.size();
  }
  EXPECT_GT(std::ranges::max(sizes), 3 * std::ranges::min(sizes));
}

}  // namespace
}  // namespace launchfit::test
