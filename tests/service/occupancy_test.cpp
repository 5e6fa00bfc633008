#include <sstream>

#include "service/device/described_platform.hpp"
#include "support/text.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

constexpr int cooperative = IKernelSizeOptimizer::CooperativeLaunch;

using Occupancy = WithService;

TEST_F(Occupancy, TheDescribedH100GivesWhatTheRealOneGave) {
  std::vector<std::string> rows = detail::split(contents(data_file("h100_occupancy.csv")), '\n');
  rows.erase(rows.begin());
  ASSERT_EQ(rows.size(), 540U);
  for (const std::string& row : rows) {
    SCOPED_TRACE(row);
    std::array<int, 9> cells{};
    std::ranges::transform(detail::split(row, ','), cells.begin(),
                           [](const std::string& cell) { return std::stoi(cell); });
    const auto [registers, fixed, max_threads, allowance, dynamic, suggested_block, suggested_grid,
                block, blocks_per_sm] = cells;
    const DescribedKernel kernel{"", registers, fixed, 0, max_threads};
    EXPECT_EQ(detail::DescribedKernel(devices[0], kernel).resident_blocks(block, dynamic),
              blocks_per_sm * 132);
    restart();
    add(kernel);
    EXPECT_EQ(lookup(0, dynamic), linear(suggested_grid, suggested_block));
  }
}

TEST_F(Occupancy, CutsTheGridToWhatTheThreadsNeed) {
  const std::vector<std::pair<int, int>> grids{
      {0, 264}, {1, 1}, {1024, 1}, {1025, 2}, {INT_MAX, 264}};
  for (const auto& [max_threads, grid] : grids) {
    add(light, 0, 0, max_threads);
    EXPECT_EQ(lookup(), linear(grid, 1024)) << max_threads;
    EXPECT_EQ(lookup().origin, Origin::Occupancy);
  }
}

TEST_F(Occupancy, ACooperativeGridShrinksWithItsSharedMemory) {
  add(bounded, 0, cooperative);
  EXPECT_EQ(lookup(), linear(4 * 132, 256));
  EXPECT_EQ(lookup(0, 100'000), linear(2 * 132, 256));
  EXPECT_EQ(lookup(0, 232'448), linear(132, 256));
  EXPECT_EQ(lookup(), linear(4 * 132, 256));
}

TEST_F(Occupancy, NamesTheKernelAndLimitWhereNothingFits) {
  light.static_shared_bytes = 448;
  add(light, 3);
  EXPECT_EQ(lookup(3, 232'000), linear(132, 1024));
  for (const int too_much : {232'001, INT_MAX}) {
    EXPECT_THAT(thrown<LaunchLimitError>([&] { return lookup(3, too_much); }),
                says("kernel 3 of \"Tool\"", std::to_string(too_much), "limit of 232448"));
  }
  EXPECT_THAT(
      thrown<LaunchLimitError>([&] { return add(bounded, {.block_multiple = 512}).lookup(); }),
      says("limit of 256", "__launch_bounds__"));
}

TEST_F(Occupancy, WithNoCooperativeLaunchesOnlyAtlassFallbackGetsSizes) {
  devices[0].cooperative_launch = 0;
  add(light, 0, cooperative);
  EXPECT_FALSE(service().can_use_cooperative_groups());
  EXPECT_EQ(lookup(), linear(264, 1024));
  EXPECT_THAT(
      thrown<LaunchLimitError>([&] { return add(light, {.cooperative = true}, 1).lookup(); }),
      says("no cooperative launches"));
}

TEST_F(Occupancy, ClusterGridsAreWholeClustersEvenWhenCut) {
  light.cluster = {4, 1, 1};
  add(light, 0, 0, 5 * 1024);
  EXPECT_EQ(lookup(), linear(8, 1024));
  EXPECT_EQ(service().find_kernel("Tool").lookup(1), linear(4, 1024));
}

TEST_F(Occupancy, RefusesClustersThatItCannotSize) {
  light.cluster_set_at_launch = true;
  bounded.cluster = {2, 2, 1};
  add(light, 0);
  add(bounded, 1);
  EXPECT_THAT(thrown<LaunchLimitError>([&] { return lookup(0); }), says("__cluster_dims__"));
  EXPECT_THAT(thrown<LaunchLimitError>([&] { return lookup(1); }), says("2x2x1", "1-D"));
}

TEST_F(Occupancy, EachThreadGetsTheTableOfItsDevice) {
  devices.push_back(slice("Small", 16));
  add(light, 0, cooperative);
  const KernelHandle handle = service().find_kernel("Tool");
  for (const int device : {0, 1, 0, 1}) {
    chosen_device = device;
    EXPECT_EQ(lookup(), linear(device == 0 ? 264 : 32, 1024));
    EXPECT_EQ(handle.on_device(0).lookup(), linear(264, 1024));
    EXPECT_EQ(handle.on_device(1).lookup(), linear(32, 1024));
  }
  EXPECT_THAT(thrown<DeviceError>([&] { return handle.on_device(2).lookup(); }), says("no GPU 2"));
}

using Handle = WithService;

TEST_F(Handle, AStridingGridFollowsTheSizeUpToOneWave) {
  const KernelHandle kernel = add(light, {.max_block = 96});
  EXPECT_EQ(kernel.lookup(), linear(32 * 132, 64));
  const std::vector<std::pair<std::int64_t, int>> grids{
      {0, 1}, {64, 1}, {65, 2}, {32 * 132 * 64 - 64, 32 * 132 - 1}, {INT64_MAX - 1, 32 * 132}};
  for (const auto& [items, grid] : grids) EXPECT_EQ(kernel.lookup(items), linear(grid, 64));
}

TEST_F(Handle, SharedMemoryGrowsWithTheBlock) {
  const Launch launch = add(light, {.shared_bytes_per_thread = 512}).lookup({}, 1000);
  EXPECT_EQ(launch, linear(132, 448));
  EXPECT_EQ(launch.shared_bytes, 448 * 512 + 1000);
}

TEST_F(Handle, AThreadPerItemGridCoversTheSizeOrSaysWhyNot) {
  const KernelHandle kernel = add(light, {.coverage = Coverage::ThreadPerItem});
  const std::int64_t most = std::int64_t{INT_MAX} * 1024;
  EXPECT_EQ(kernel.lookup(10'000'000'001), linear(9'765'626, 1024));
  EXPECT_EQ(kernel.lookup(most), linear(INT_MAX, 1024));
  EXPECT_THAT(thrown<LaunchLimitError>([&] { return kernel.lookup(most + 1); }), says("split"));
  EXPECT_THAT(thrown<ArgumentError>([&] { return kernel.lookup(); }), says("problem size"));
}

TEST_F(Handle, ACooperativeThreadPerItemGridMustBeResident) {
  const KernelHandle kernel =
      add(light, {.coverage = Coverage::ThreadPerItem, .cooperative = true});
  EXPECT_EQ(kernel.lookup(270'336), linear(264, 1024));
  EXPECT_THAT(thrown<LaunchLimitError>([&] { return kernel.lookup(270'337); }),
              says("264 that can be resident"));
}

TEST_F(Handle, ALongThinProblemGetsABlockThatFitsTheGridsLimits) {
  const KernelHandle kernel = add(light, {.coverage = Coverage::ThreadPerItem, .dimensions = 2});
  EXPECT_EQ(kernel.lookup({100, 100}), (LaunchConfiguration{4, 4, 1, 32, 32, 1}));
  EXPECT_EQ(kernel.lookup({4, 4'000'000}), (LaunchConfiguration{1, 62'500, 1, 16, 64, 1}));
}

TEST_F(Handle, RefusesSizesThatMakeNoSense) {
  const KernelHandle kernel = add(light, KernelLimits{});
  EXPECT_EQ(kernel.lookup(5), linear(1, 1024));
  EXPECT_THAT(thrown<ArgumentError>([&] { return kernel.lookup(-5); }), says("-5", "negative"));
  EXPECT_THAT(thrown<ArgumentError>([&] { return kernel.lookup({5, 5}); }), says("1-D"));
  EXPECT_THAT(thrown<ArgumentError>([&] { return kernel.lookup(5, -1); }), says("dynamic_memory"));
  EXPECT_THAT(thrown<ArgumentError>([&] { return kernel.on_device(-1); }), says("0 or more"));
  EXPECT_THAT(thrown<ArgumentError>([] { return KernelHandle{}.lookup(); }), says("empty"));
}

}  // namespace
}  // namespace launchfit::test
