#include "profiles/src/variants.hpp"

#include "profiles/src/merge.hpp"
#include "tests/tools/command.hpp"

namespace launchfit::test {
namespace {

using namespace detail;

const fs::path variants_file = data_file("profile_v1_variants.json");

// The sample stands for files that users hold. Never regenerate it.
TEST(Format, Version1WithTunedVariantsOpensWhole) {
  const TunedVariant full{1,
                          {4096, 2048},
                          0,
                          100,
                          "",
                          {{"tile", 32}, {"ratio", 0.5}, {"padded", true}, {"way", "tiled"}},
                          Geometry{{32, 8}, {}, Extent{32, 32}, Extent{1000, 50}, {2}, 4224, false},
                          Origin::Tuned,
                          true,
                          21.5,
                          2e-8,
                          "0123456789abcdef",
                          "regs=32 shared=0 local=0 threads=1024",
                          {{"ticket", "7"}},
                          "interrupted"};
  const TunedVariant pinned{2,
                            1000,
                            80,
                            91,
                            "way=flat",
                            {{"way", "flat"}},
                            Geometry{.block = {64}, .cooperative = true},
                            Origin::Pinned};
  const TunedVariant bare{.parameters = {{"streams", 3}}};
  EXPECT_EQ(read_profile(variants_file),
            (Profile{{.device = {h100_name}, .tool = "Tool", .variants = {full, pinned, bare}}}));
}

TEST(Variants, TheGridCoversTheSizeWithinItsCapAndMultiple) {
  const Geometry tiles{.block = {32, 8}, .items_per_block = Extent{32, 32}};
  EXPECT_EQ(sizes_for(tiles, {65, 32, 5}).sizes, (LaunchConfiguration{3, 1, 5, 32, 8, 1}));
  EXPECT_THAT(sizes_for(tiles, {1, 3'000'000}).fault.value_or(""), says("65535"));
  EXPECT_THAT(sizes_for(tiles, {}).fault.value_or(""), says("none is given"));
  const Geometry striding{.block = {100}, .max_grid = Extent{30}, .grid_multiple = {4}};
  EXPECT_EQ(sizes_for(striding, 401).sizes, linear(8, 100));
  EXPECT_EQ(sizes_for(striding, {}).sizes, linear(28, 100));
  EXPECT_THAT(sizes_for({.block = {0}}, 1).fault.value_or(""), says("below 1"));
}

TEST(Variants, FaultsNameThePlace) {
  const auto fault = [](const std::string& from, const std::string& to) {
    return thrown<InputError>(
        [&] { return parse_profile(replaced(contents(variants_file), from, to), "v.json"); });
  };
  EXPECT_THAT(fault("[4096,", "[-1,"), says("v.json", "tuned_variants[0]", "problem_size"));
  EXPECT_THAT(fault("[64, 1, 1]", "[64, 1, 1, 1]"), says("tuned_variants[1]", "over three"));
  EXPECT_THAT(fault("\"streams\": 3", "\"streams\": [3]"),
              says("tuned_variants[2]", "\"streams\""));
  EXPECT_THAT(fault("\"block\": [64", "\"blok\": [64"), says("tuned_variants[1]", "no \"block\""));
  EXPECT_THAT(fault("\"pinned\"", "\"learned\""), says("use pinned, tuned or file"));
}

TEST(Variants, ADamagedFileIsRefusedOrSurvivesSavingAndMerging) {
  int read = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice{seed};
    Profile profile;
    try {
      profile = parse_profile(damaged(contents(variants_file), dice), "v.json");
    } catch (const InputError&) {
      continue;
    }
    ++read;
    ASSERT_EQ(parse_profile(format_profile(profile), "saved"), profile) << seed;
    Profile once;
    merge_into(once, profile);
    Profile twice = once;
    merge_into(twice, profile);
    ASSERT_EQ(twice, once) << seed;
  }
  EXPECT_GT(read, 50);
}

using VariantCommands = WithCommand;

TEST_F(VariantCommands, LookupGivesParametersAndAGridForTheSize) {
  const auto lookup = [&](const char* size) {
    return run_for_json({"lookup", "--profile", variants_file, "--device", h100_name, "--tool",
                         "Tool", "--index", "1", "--size", size});
  };
  EXPECT_EQ(lookup("4096x2048")["origin"], "tuned");
  const auto borrowed = lookup("100x0100");
  EXPECT_EQ(borrowed["origin"], "borrowed");
  EXPECT_EQ(borrowed["grid_y"], 4);
  EXPECT_EQ(borrowed["parameters"]["way"], "tiled");
}

TEST_F(VariantCommands, ShowCheckDiffAndMergeSeeThem) {
  EXPECT_THAT(run({"profile", "show", variants_file}).out,
              says("4096x2048", "32x8", "tile=32", "unchecked", "pins way=flat"));
  folder.write("edited.json", replaced(contents(variants_file), "[32, 8, 1]", "[32, 64, 1]"));
  EXPECT_THAT(run_for_json({"profile", "check", "edited.json"}, 1).dump(),
              says("tuned_variants[0]", "1024 threads"));
  folder.write("edited.json", replaced(contents(variants_file), "\"tile\": 32", "\"tile\": 16"));
  const auto changes =
      run_for_json({"profile", "diff", variants_file, "edited.json"}, 1)["variant_differences"];
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0]["after"]["origin"], "file");
  EXPECT_EQ(run({"profile", "merge", variants_file, "edited.json", "-o", "all.json"}).status, 0);
  EXPECT_EQ(run({"profile", "diff", variants_file, "all.json"}).status, 0);
}

}  // namespace
}  // namespace launchfit::test
