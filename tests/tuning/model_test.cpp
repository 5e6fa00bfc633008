#include <numeric>
#include <random>

#include <launchfit/model.hpp>
#include "support/text.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

using model::Leading;

model::WarpAccess strided(int element_bytes, std::int64_t stride, std::int64_t first = 0) {
  model::WarpAccess access{element_bytes};
  for (int lane = 0; lane < 32; ++lane) access.elements.push_back(first + lane * stride);
  return access;
}

class Model : public WithService {
 protected:
  const model::Device h100 = model::Device::bundled("H100");
};

TEST_F(Model, BundledDevicesSayWhereTheirNumbersComeFrom) {
  const auto facts = [](const model::Device& device) {
    return std::tuple{device.is_recorded(), device.compute_capability(), device.sm_count(),
                      device.l2_bytes() >> 20};
  };
  EXPECT_EQ(facts(model::Device::bundled("v100")), std::tuple(false, 70, 80, 6));
  EXPECT_EQ(facts(model::Device::bundled("A100")), std::tuple(false, 80, 108, 40));
  EXPECT_EQ(facts(h100), std::tuple(true, 90, 132, 50));
  EXPECT_EQ(facts(model::Device::read(project_file("profiles/data/devices/a100.json"))),
            std::tuple(false, 80, 108, 40));
  EXPECT_EQ(model::Device::current(service()).name(), h100_name);
  for (const char* name : {"", "A10", "NVIDIA", "SXM4", "80GB"})
    EXPECT_THAT(thrown<ArgumentError>([&] { return model::Device::bundled(name); }), says("V100"));
}

TEST_F(Model, ADescriptionWithoutASourceWasRecorded) {
  const std::string text = contents(project_file("profiles/data/devices/a100.json"));
  const fs::path file =
      folder.write("old.json", replaced(text, R"("source": "specification",)", ""));
  EXPECT_TRUE(model::Device::read(file).is_recorded());
}

TEST_F(Model, OccupancyIsWhatARealH100Gave) {
  const std::vector<std::string> rows =
      detail::split(contents(data_file("h100_occupancy.csv")), '\n');
  int compared = 0;
  for (const std::string& row : std::span{rows}.subspan(1)) {
    const std::vector<std::string> cells = detail::split(row, ',');
    const auto cell = [&](std::size_t column) { return std::stoi(cells[column]); };
    if (cell(7) > cell(2)) continue;  // A launch bound, which the model is not told.
    EXPECT_EQ(occupancy(h100, {cell(7), cell(0), cell(1) + cell(4)}).blocks_per_sm, cell(8)) << row;
    ++compared;
  }
  EXPECT_GT(compared, 400);
}

TEST_F(Model, EachResourceLimitsOccupancy) {
  const model::Device v100 = model::Device::bundled("V100");
  EXPECT_EQ(occupancy(v100, {256, 32}).fraction, 1);
  EXPECT_EQ(occupancy(v100, {256, 33}).fraction, 0.75);
  EXPECT_EQ(occupancy(v100, {32, 16}).fraction, 0.5);
  EXPECT_EQ(occupancy(v100, {33, 16}).fraction, 1);
  EXPECT_EQ(occupancy(v100, {128, 16, 48 << 10}).blocks_per_sm, 2);
  EXPECT_EQ(occupancy(model::Device::bundled("A100"), {128, 16, 41 << 10}).blocks_per_sm, 3);
  for (const model::Block& block :
       {model::Block{1025}, {1024, 65}, {32, 256}, {32, 0, INT_MAX}, {INT_MAX, INT_MAX}})
    EXPECT_EQ(occupancy(v100, block).blocks_per_sm, 0);
}

TEST_F(Model, WavesHaveATail) {
  const auto of = [&](std::int64_t blocks) {
    const auto [count, tail, efficiency] = waves(h100, {1024, 32}, blocks);
    return std::tuple{count, tail, efficiency};
  };
  EXPECT_EQ(of(264), std::tuple(1, 1.0, 1.0));
  EXPECT_EQ(of(66), std::tuple(1, 0.25, 0.25));
  EXPECT_EQ(of(264 + 132), std::tuple(2, 0.5, 0.75));
  EXPECT_EQ(std::get<0>(of(INT64_MAX)), INT64_MAX / 264 + 1);
  EXPECT_EQ(l2_share(h100, 0), 1);
  EXPECT_EQ(l2_share(h100, 200 << 20), 0.25);
}

TEST_F(Model, SectorsFollowStrideWidthAndAlignment) {
  EXPECT_EQ(sectors(strided(4, 1)), 4);
  EXPECT_EQ(sectors(strided(4, 1, 1)), 5);
  EXPECT_EQ(sectors(strided(4, 2)), 8);
  EXPECT_EQ(sectors(strided(4, 0)), 1);
  EXPECT_EQ(sectors(strided(8, 1)), 8);
  EXPECT_EQ(sectors(strided(16, 1, 1)), 17);
  EXPECT_EQ(sectors(strided(16, 1000)), 32);
  EXPECT_EQ(model::sectors({}), 0);
}

TEST_F(Model, BankConflictsAreRightForEveryWidth) {
  const auto column = [](int bytes, int padding) {
    const auto [degree, passes] = bank_conflicts(strided(bytes, 32 + padding));
    return std::pair{degree, passes};
  };
  using Row = std::vector<std::pair<int, int>>;
  for (const auto& [bytes, expected] : {std::pair{4, Row{{32, 32}, {1, 1}, {2, 2}}},
                                        {8, Row{{16, 32}, {1, 2}, {2, 4}}},
                                        {16, Row{{8, 32}, {1, 4}, {2, 8}}}}) {
    EXPECT_EQ((Row{column(bytes, 0), column(bytes, 1), column(bytes, 2)}), expected);
    for (int pitch = 1; pitch < 70; ++pitch)
      EXPECT_EQ(bank_conflicts(strided(bytes, pitch, 3)).degree, std::gcd(pitch, 128 / bytes));
    EXPECT_EQ(bank_conflicts(strided(bytes, 0)).degree, 1);
  }
  EXPECT_EQ(model::bank_conflicts({8, {0, 16, 16, 5}}).passes, 2);
}

TEST_F(Model, PaddingMinimisesPassesAndNotCollidingLanes) {
  for (const int bytes : {4, 8, 16}) EXPECT_EQ(model::best_padding({32, 32}, bytes), 1);
  EXPECT_EQ(model::best_padding({16, 16}, 4), 2);
  EXPECT_EQ(model::best_padding({8, 8}, 8), 2);
  EXPECT_EQ(model::best_padding({33, 32}, 4), 0);
  EXPECT_EQ(model::best_padding({32, 1, 32}, 8, Leading::Z), 1);
  EXPECT_EQ(model::best_padding({96, 128}, 4), 0);  // Any would take it past 48 KB.
}

TEST_F(Model, EveryProblemHasLegalTilingsInOrderOfCost) {
  std::mt19937_64 random{3};
  const auto extent = [&] {
    return static_cast<std::int64_t>(1 + random() % (1U << random() % 16));
  };
  for (int round = 0; round < 30; ++round) {
    const model::TiledProblem problem{
        {extent(), extent(), extent()}, 4 << round % 3, static_cast<Leading>(round % 2)};
    SCOPED_TRACE(round);
    const std::vector<model::Tiling> tilings = rank_tilings(h100, problem);
    ASSERT_THAT(tilings, Not(IsEmpty()));
    EXPECT_TRUE(std::ranges::is_sorted(tilings, {}, &model::Tiling::cost));
    EXPECT_EQ(model::space_of(tilings).count(), tilings.size());
    for (const auto& [tile, rows, padding, shared_bytes, cost] : tilings) {
      EXPECT_TRUE(tile.x <= problem.size.x && tile.y <= problem.size.y && tile.z <= problem.size.z);
      EXPECT_GE(shared_bytes, tile.x * tile.y * tile.z * problem.element_bytes);
      EXPECT_LE(shared_bytes, 48 << 10);
      EXPECT_GE(cost, 1);
    }
  }
}

TEST_F(Model, TheFirstTilingSuitsTheExtents) {
  const auto first = [&](const ProblemSize& size, Leading leading = Leading::Y) {
    return rank_tilings(h100, {size, 4, leading}).front().tile;
  };
  EXPECT_EQ(first({3, 10'000'000}).x, 3);
  EXPECT_GE(first({3, 10'000'000}).y, 256);
  EXPECT_GE(first({3, 4, 5'000'000}).z, 64);
  EXPECT_GE(first({3, 4096, 4096}, Leading::Z).y, 8);
  // Runs that end inside a sector are dear to write, so they get longer.
  EXPECT_GT(first({8192, 8191}).y, first({8192, 8192}).y);
  // A kernel that shifts them needs no longer ones.
  const auto shifting = [&](const model::TiledProblem& problem) {
    return detail::rank_tilings(h100, problem, /*shifts_runs=*/true).front().tile;
  };
  EXPECT_EQ(shifting({{8192, 8191}, 4}).y, first({8192, 8192}).y);
  // A shift cannot mend the start of a line, so short lines are not cut.
  EXPECT_EQ(shifting({{50'021, 11, 27}, 8, Leading::Z}).z, 27);
}

TEST_F(Model, TwoByteElementsShareAWord) {
  EXPECT_EQ(sectors(strided(2, 1)), 2);
  EXPECT_EQ(bank_conflicts(strided(2, 1)).passes, 1);
  EXPECT_EQ(bank_conflicts(strided(2, 2)).passes, 1);
  EXPECT_EQ(bank_conflicts(strided(2, 64)).passes, 32);
  EXPECT_EQ(model::best_padding({64, 64}, 2), 2);
}

TEST_F(Model, RefusesWhatCannotBeRight) {
  const auto fault = [](const auto& call) { return thrown<ArgumentError>(call); };
  EXPECT_THAT(fault([&] { return occupancy(h100, {}); }), says("threads", "1 or more"));
  EXPECT_THAT(fault([&] { return waves(h100, {2048}, 1); }), says("cannot run", "2048"));
  EXPECT_THAT(fault([&] { return sectors(strided(3, 1)); }), says("2, 4, 8 or 16"));
  EXPECT_THAT(fault([&] { return bank_conflicts(strided(4, -1)); }), says("index"));
  EXPECT_THAT(fault([&] {
                return model::sectors({4, std::vector<std::int64_t>(33)});
              }),
              says("33"));
  EXPECT_THAT(fault([&] { return rank_tilings(h100, {{5, 0}}); }), says("extents"));
  EXPECT_THAT(fault([&] { return rank_tilings(h100, {ProblemSize{}}); }), says("2^48"));
  EXPECT_THAT(fault([&] { return model::best_padding({INT_MAX, INT_MAX}, 4); }), says("2^48"));
  EXPECT_THAT(fault([&] { return model::space_of({}); }), says("no tilings"));
}

}  // namespace
}  // namespace launchfit::test
