#include "profiles/src/merge.hpp"

#include "profiles/src/catalog.hpp"
#include "profiles/src/check.hpp"
#include "profiles/src/diff.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/samples.hpp"

namespace launchfit::test {
namespace {

using namespace detail;
using Bands = std::vector<Band>;

Profile merged(Profile held, const Profile& incoming) {
  merge_into(held, incoming);
  return held;
}

Bands merged_list(const Bands& held, const Bands& incoming) {
  return merged({entry({held})}, {entry({incoming})}).at(0).kernels.at(0).bands;
}

Entry with_symbols(const std::vector<std::pair<std::string, Band>>& kernels) {
  Entry result = entry({});
  for (const auto& [symbol, only_band] : kernels) result.kernels.push_back({{only_band}, symbol});
  return result;
}

const Band occupancy_band = band(0, 100, 264, 1024, Origin::Occupancy);

TEST(Merge, TheHigherOriginWinsInEitherOrder) {
  const Bands rising{occupancy_band, band(0, 100, 1, 32, Origin::Borrowed), band(0, 100, 2, 32),
                     tuned(3, 32, 9), band(0, 100, 4, 32, Origin::Pinned)};
  for (std::size_t high = 0; high < rising.size(); ++high) {
    for (std::size_t low = 0; low < high; ++low) {
      EXPECT_EQ(merged_list({rising[low]}, {rising[high]}), Bands{rising[high]});
      EXPECT_EQ(merged_list({rising[high]}, {rising[low]}), Bands{rising[high]});
    }
  }
}

TEST(Merge, TheFasterMeasurementWinsUnlessTheKernelWasRebuilt) {
  const Bands fast{tuned(1, 32, 5, "old")};
  const Bands slow{tuned(2, 64, 6, "old")};
  const Bands rebuilt{tuned(3, 96, 7, "new")};
  EXPECT_EQ(merged_list(fast, slow), fast);
  EXPECT_EQ(merged_list(slow, fast), fast);
  EXPECT_EQ(merged_list(fast, rebuilt), rebuilt);
}

Bands learned(int grid, double time_us, float gain) {
  Band result = tuned(grid, 128, time_us);
  result.origin = Origin::Learned;
  result.gain = gain;
  return {result};
}

TEST(Merge, TimesOfUnlikeWorkAreNotCompared) {
  const auto expect_winner = [](const Bands& winner, const Bands& loser) {
    EXPECT_EQ(merged_list(winner, loser), winner);
    EXPECT_EQ(merged_list(loser, winner), winner);
  };
  expect_winner(learned(2112, 25, 1.02F), learned(8, 2, 1.3F));
  expect_winner(learned(2112, 25, 0), learned(8, 2, 0));
  expect_winner({tuned(2112, 128, 25)}, learned(8, 2, 1.3F));
  expect_winner({tuned(2112, 128, 10)}, learned(264, 25, 1.3F));
  expect_winner(learned(2112, 10, 1.3F), learned(264, 14, 20));  // The second had a poor start.
  // Where the work is much alike, each size's own gain decides.
  expect_winner(learned(2112, 13, 1.2F), learned(264, 10, 1.05F));
  expect_winner(learned(2112, 10, 0), learned(264, 13, 0));
}

TEST(Merge, ABandThatSupersedesReplacesOnlyWhatWasLearned) {
  Bands provisional = learned(9, 1, 2.6F);
  provisional[0].provisional = true;
  EXPECT_EQ(merged_list(provisional, learned(8, 2, 1.3F)), learned(8, 2, 1.3F));
  EXPECT_EQ(merged_list(learned(8, 2, 1.3F), provisional), learned(8, 2, 1.3F));

  Bands withdrawn{occupancy_band};
  withdrawn[0].supersedes = true;
  EXPECT_EQ(merged_list(learned(8, 2, 1.3F), withdrawn), withdrawn);
  for (const Band& chosen :
       {tuned(8, 128, 2), band(0, 100, 8, 128), band(0, 100, 8, 128, Origin::Pinned)}) {
    EXPECT_EQ(merged_list({chosen}, withdrawn), Bands{chosen});
  }
}

TEST(Merge, AWithdrawnSizeDoesNotReturnFromAnotherFile) {
  const Bands wrong = learned(4224, 100, 1.1F);
  Bands right = learned(264, 3, 1);
  right[0].withdrawn = hash_of(wrong[0].sizes);
  EXPECT_EQ(merged_list(wrong, right), right);
  EXPECT_EQ(merged_list(right, wrong), right);
}

TEST(Merge, SplitsBandsThatPartlyOverlap) {
  EXPECT_EQ(merged_list({band(20, 40, 7, 64)}, {occupancy_band}),
            (Bands{band(0, 19, 264, 1024, Origin::Occupancy), band(20, 40, 7, 64),
                   band(41, 100, 264, 1024, Origin::Occupancy)}));
}

TEST(Merge, LeavesAMistakeForItsAuthorToCorrect) {
  const Bands mistaken{band(60, 40, 7, 64)};
  EXPECT_EQ(merged_list(mistaken, {occupancy_band}), mistaken);
  EXPECT_EQ(merged_list(mistaken, {tuned(1, 32, 5)}), (Bands{mistaken[0], tuned(1, 32, 5)}));
}

TEST(Merge, KeepsOtherDevicesToolsAndSlicesApart) {
  Entry whole = entry({{tuned(1, 32, 5)}});
  whole.device.sm_count = 132;
  Entry part = entry({{tuned(2, 32, 1)}});
  part.device.sm_count = 60;
  const Entry other_tool = entry({{tuned(3, 32, 1)}}, "Zeta");
  const Entry other_device = entry({{tuned(4, 32, 1)}}, "Tool", "Tesla T4");
  EXPECT_THAT(merged({whole, other_device}, {other_tool, part}),
              ElementsAre(other_tool, part, whole, other_device));
}

TEST(Merge, KeepsUnknownKeysAtEveryLevel) {
  Entry held = entry({{occupancy_band}});
  held.unknown = {{"a", "1"}, {"c", "1"}};
  held.kernels[0].unknown = {{"k", "2"}};
  held.kernels[0].bands[0].unknown = {{"b", "3"}};
  Entry incoming = entry({{band(0, 100, 132, 512, Origin::Occupancy)}});
  incoming.unknown = {{"b", "4"}, {"c", "4"}};

  Entry expected = held;
  expected.unknown = {{"a", "1"}, {"b", "4"}, {"c", "4"}};
  expected.kernels[0].bands[0].sizes = linear(132, 512);
  EXPECT_THAT(merged({held}, {incoming}), ElementsAre(expected));
}

TEST(Merge, BandsFollowTheirSymbolsAndOutliveTheirKernels) {
  const Entry held = with_symbols({{"a", tuned(1, 32, 5)}, {"b", tuned(2, 32, 5)}});
  const Entry incoming = with_symbols({{"new", occupancy_band}, {"a", occupancy_band}});
  EXPECT_THAT(merged({held}, {incoming}),
              ElementsAre(with_symbols(
                  {{"new", occupancy_band}, {"a", tuned(1, 32, 5)}, {"b", tuned(2, 32, 5)}})));
}

TEST(Merge, ANewOrderSavedAKernelAtATimeLeavesOneRecordOfEach) {
  const std::map<std::string, Band> bands{{"a", tuned(1, 32, 5)},
                                          {"b", tuned(2, 32, 5)},
                                          {"c", tuned(3, 32, 5)},
                                          {"d", tuned(4, 32, 5)}};
  std::vector<std::pair<std::string, Band>> order{bands.begin(), bands.end()};
  const Entry first = with_symbols(order);
  do {
    const Entry wanted = with_symbols(order);
    for (const auto& indices : {std::array<std::size_t, 4>{0, 1, 2, 3}, {3, 1, 2, 0}}) {
      Profile profile{first};
      for (const std::size_t index : indices) {
        Entry one = entry({});
        one.kernels.resize(index);
        one.kernels.push_back(wanted.kernels[index]);
        merge_into(profile, {one});
      }
      EXPECT_THAT(profile, ElementsAre(wanted));
    }
  } while (std::ranges::next_permutation(order, {}, &std::pair<std::string, Band>::first).found);
}

TEST(Merge, AKernelAtTwoIndicesKeepsBothMeasurements) {
  const Entry both = with_symbols({{"a", tuned(1, 32, 6)}, {"a", tuned(2, 32, 5)}});
  Entry second = both;
  second.kernels[0] = {};
  EXPECT_THAT(merged({with_symbols({{"a", tuned(1, 32, 6)}})}, {second}), ElementsAre(both));
}

TEST(Merge, IsIdempotentAndAddsNoFindings) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice{seed};
    const Profile held = random_profile(dice);
    const Profile incoming = random_profile(dice);
    const Profile once = merged(held, incoming);
    ASSERT_EQ(merged(once, incoming), once) << "seed " << seed;
    ASSERT_EQ(merged(once, once), once) << "seed " << seed;
    ASSERT_TRUE(check_profile(once).empty()) << "seed " << seed;
  }
}

/// Whether, at each usage, `result` serves that measurement or something that may replace it.
bool still_served(const Band& measured, const ProfileMatches& result) {
  for (int usage = measured.usage_start; usage <= measured.usage_end; ++usage) {
    const Band* const now = result.best_at(usage, measured.size_class);
    if (now == nullptr || rank(now->origin) < rank(measured.origin)) return false;
    const bool comparable = is_measured(now->origin) && now->fingerprint == measured.fingerprint;
    if (comparable && now->time_us.value_or(1e9) > measured.time_us.value_or(1e9)) return false;
  }
  return true;
}

int count_kept_measurements(const Entry& source, const Catalog& result) {
  int kept = 0;
  int index = 0;
  for (const KernelRecord& kernel : source.kernels) {
    const ProfileMatches matches =
        result.matches({source.device, {}, source.tool, index++, kernel.symbol});
    for (const Band& measured : kernel.bands) {
      if (!is_measured(measured.origin)) continue;
      EXPECT_TRUE(still_served(measured, matches)) << source << "kernel " << index - 1;
      ++kept;
    }
  }
  return kept;
}

TEST(Merge, NeverDropsAMeasuredBand) {
  int kept = 0;
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed};
    const std::array<Profile, 2> sides{random_profile(dice), random_profile(dice)};
    Catalog result;
    result.add("merged", merged(sides[0], sides[1]));
    for (const Profile& side : sides) {
      for (const Entry& source : side) kept += count_kept_measurements(source, result);
    }
  }
  EXPECT_GT(kept, 1000);
}

TEST(Diff, IgnoresLayoutAndOrder) {
  const Entry before = with_symbols({{"a", band(0, 100, 1, 32)}, {"b", band(0, 100, 2, 32)}});
  Entry after = with_symbols({{"b", band(0, 100, 2, 32)}, {"a", band(50, 100, 1, 32)}});
  after.kernels[1].bands.push_back(band(0, 49, 1, 32));
  EXPECT_TRUE(diff_profiles({before}, {after}).bands.empty());
}

TEST(Diff, GivesEachRangeThatChanged) {
  const auto changes = diff_profiles({entry({{band(0, 100, 1, 32)}})},
                                     {entry({{band(0, 49, 1, 32), band(50, 79, 2, 64)}})})
                           .bands;
  ASSERT_EQ(changes.size(), 2U);
  EXPECT_EQ(std::pair(changes[0].usage_start, changes[0].usage_end), std::pair(50, 79));
  EXPECT_EQ(changes[0].after, band(50, 79, 2, 64));
  EXPECT_EQ(std::pair(changes[1].usage_start, changes[1].usage_end), std::pair(80, 100));
  EXPECT_EQ(changes[1].before, band(0, 100, 1, 32));
  EXPECT_FALSE(changes[1].after);
}

}  // namespace
}  // namespace launchfit::test
