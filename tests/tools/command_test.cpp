#include "tests/tools/command.hpp"

#include "tests/support/atlas_reader.hpp"
#include "tools/demo/resource_report.hpp"

namespace launchfit::test {
namespace {

using Command = WithCommand;

TEST_F(Command, BadUsageExitsWithTwoAndHelpWithZero) {
  using Words = std::vector<std::string>;
  for (const Words& words : {Words{}, Words{"tune-up"}, Words{"profile"}, Words{"lookup"},
                             Words{"demo", "--events", "0"}, Words{"profile", "diff", "a"},
                             Words{"demo", "--config", "absent.yaml"}}) {
    const Outcome outcome = run(words);
    EXPECT_EQ(outcome.status, 2) << ::testing::PrintToString(words);
    EXPECT_EQ(outcome.out, "");
    EXPECT_NE(outcome.err, "");
  }
  const Outcome help = run({"profile", "merge", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, says("--output", "Example"));
}

TEST_F(Command, DeviceSaysThatThereIsNone) {
  const Outcome outcome = run({"device"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says("launchfit: error: no "));
}

TEST_F(Command, DemoWithNoGpuPlansAndTimesNothing) {
  const Outcome outcome = run({"demo"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, says("Nothing was launched", "grow_cooperatively", "not run"));
  EXPECT_THAT(outcome.out, Not(says("events per second")));
  const std::string text = contents(folder / "sizes.json");
  EXPECT_THAT(text, Not(says("time_us")));
  EXPECT_EQ(read_as_atlas(text).at({h100_name, "Clustering"}).size(), 6U);
  EXPECT_EQ(read_as_atlas(text).at({h100_name, "ClusterMoments"}).size(), 2U);
}

TEST_F(Command, DemoServesAnEditOnItsNextRun) {
  write("sizes.json", {entry({{band(0, 100, 99, 192)}}, "Clustering")});
  const auto kernel = run_for_json({"demo"})["kernels"][0];
  EXPECT_EQ(kernel["grid_x"], 99);
  EXPECT_EQ(kernel["block_x"], 192);
  EXPECT_EQ(kernel["origin"], "file");
}

TEST_F(Command, DemoPlansForADescriptionAndFailsIfItCannotSave) {
  folder.write("gpu.json",
               replaced(contents(project_file("profiles/data/devices/h100.json")), "132", "2"));
  EXPECT_EQ(run_for_json({"demo", "--description", "gpu.json"})["kernels"][0]["grid_x"], 4);
  EXPECT_EQ(run({"demo", "-o", "gpu.json/sizes.json"}).status, 1);
}

TEST_F(Command, LookupGivesTheBandOrSaysWhyNot) {
  const auto with = [](const std::string& device, const std::string& index,
                       const std::string& usage) {
    return std::vector<std::string>{"lookup",     "--profile", data_file("atlas_format.json"),
                                    "--device",   device,      "--tool",
                                    "Clustering", "--index",   index,
                                    "--usage",    usage};
  };
  EXPECT_EQ(run_for_json(with(h100_name, "0", "050")),
            nlohmann::json::parse(R"({"grid_x": 132, "grid_y": 1, "grid_z": 1, "block_x": 512,
                                      "block_y": 1, "block_z": 1, "origin": "file"})"));
  EXPECT_EQ(run(with("tesla t4", "2", "60")).out, "grid 80x1x1, block 256x1x1 (file)\n");
  const Outcome gap = run(with("Tesla T4", "2", "61"));
  EXPECT_EQ(gap.status, 1);
  EXPECT_THAT(gap.err, says("no band for usage 61"));
  const Outcome unknown = run(with("Tesla V100", "0", "0"));
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err, says("cover", "Tesla T4"));
  EXPECT_EQ(run(with("Tesla T4", "0", "101")).status, 2);
}

TEST_F(Command, EverySubcommandKnowsBandsForOneSize) {
  const std::string sample = data_file("profile_v1_sized.json");
  const auto lookup = [&](const std::string& items) {
    return run({"lookup", "--profile", sample, "--device", h100_name, "--tool", "Tool", "--items",
                items})
        .out;
  };
  EXPECT_EQ(lookup("2097151"), "grid 1056x1x1, block 128x1x1 (learned)\n");
  EXPECT_THAT(lookup("5000000000"), Not(says("1056")));
  EXPECT_THAT(run({"profile", "show", sample}).out, says("0-24 (1048576 to 2097151 items)"));

  folder.write("other.json", replaced(contents(sample), "1056", "1057"));
  const auto differences =
      run_for_json({"profile", "diff", sample, "other.json"}, 1)["differences"];
  ASSERT_EQ(differences.size(), 1U);
  EXPECT_EQ(differences[0]["size_class"], 20);
  folder.write("other.json", replaced(contents(sample), ": 20,", ": 63,"));
  EXPECT_THAT(run({"profile", "check", "other.json"}).err, says("sized_bands[1]", "0 to 62"));
}

TEST_F(Command, CheckExitsWithZeroOneOrTwo) {
  write("team/good.json", {entry({{band(0, 100, 1, 32)}})});
  EXPECT_EQ(run({"profile", "check", "team"}).status, 0);
  write("team/overlap.json", {entry({{band(0, 60, 1, 32), band(50, 100, 1, 32)}})});
  const auto findings = run_for_json({"profile", "check", "team"}, 1)["findings"];
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0]["file"], "team/overlap.json");
  folder.write("team/broken.json", "[1,]");
  const Outcome outcome = run({"profile", "check", "team"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says("broken.json"));
  EXPECT_THAT(outcome.out, says("overlaps"));
}

TEST_F(Command, TheShippedProfilesPassCheckAndServeLearnedSizes) {
  const std::string shipped = project_file("profiles/data");
  EXPECT_EQ(run({"profile", "check", shipped}).status, 0);
  for (const std::string device : {"NVIDIA H100 80GB HBM3", "NVIDIA H200"}) {
    const auto band = run_for_json({"lookup", "--profile", shipped, "--device", device, "--tool",
                                    "Clustering", "--index", "0"});
    EXPECT_EQ(band["origin"], "learned") << device;
  }
}

TEST_F(Command, ShowPrintsATableWithNoControlCharacters) {
  detail::Entry tool = entry({{tuned(528, 256, 12.25)}}, "A\x1b[2J");
  tool.kernels[0].symbol = "f\x1b[2J()";
  write("a.json", {tool});
  const Outcome outcome = run({"profile", "show", "a.json"});
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("0 +0-100 +528 +256 +tuned +12.25"));
  EXPECT_THAT(outcome.out, Not(says("\x1b")));
}

TEST_F(Command, DiffExitsWithOneOnADifference) {
  write("a.json", {entry({{band(0, 100, 1, 32)}})});
  write("b.json", {entry({{band(0, 100, 1, 64)}})});
  EXPECT_EQ(run({"profile", "diff", "a.json", "a.json"}).status, 0);
  const auto change = run_for_json({"profile", "diff", "a.json", "b.json"}, 1)["differences"].at(0);
  EXPECT_EQ(change["before"]["block_x"], 32);
  EXPECT_EQ(change["after"]["block_x"], 64);
}

TEST_F(Command, MergeKeepsWhatTheOutputHoldsAndIsAllOrNothing) {
  const detail::Entry held = entry({{tuned(1, 32, 5)}}, "A");
  const detail::Entry added = entry({{tuned(2, 32, 5)}}, "B");
  write("out.json", {held});
  write("slower.json", {entry({{tuned(3, 32, 6)}}, "A"), added});
  folder.write("broken.json", "[");
  EXPECT_EQ(run({"profile", "merge", "slower.json", "broken.json", "-o", "out.json"}).status, 2);
  EXPECT_THAT(detail::read_profile(folder / "out.json"), ElementsAre(held));
  EXPECT_EQ(run({"profile", "merge", "slower.json", "-o", "broken.json"}).status, 2);
  EXPECT_EQ(contents(folder / "broken.json"), "[");
  EXPECT_EQ(run({"profile", "merge", "slower.json", "-o", "out.json"}).status, 0);
  EXPECT_THAT(detail::read_profile(folder / "out.json"), ElementsAre(held, added));
}

TEST_F(Command, TheSchemaTakesWhatWeWriteAndRefusesWhatWeRefuse) {
  const auto validate = [&](const fs::path& file) {
    return run_program(folder,
                       {"jsonschema", "-i", file, project_file("profiles/sizes.schema.json")})
        .status;
  };
  constexpr int not_found = 127;
  const int atlas = validate(data_file("atlas_format.json"));
  if (atlas == not_found) GTEST_SKIP() << "the jsonschema command is not installed";
  EXPECT_EQ(atlas, 0);
  run({"demo"});
  Dice dice{3};
  write("random.json", random_profile(dice));
  for (const fs::path& file :
       {folder / "sizes.json", folder / "random.json", data_file("profile_v1.json"),
        data_file("profile_v1_variants.json")}) {
    EXPECT_EQ(validate(file), 0) << file;
  }
  const std::string text = contents(data_file("profile_v1.json"));
  for (const auto& [from, to] :
       {std::pair{"grid_y", "gridy"}, {"528", "0"}, {"pinned", "nailed"}}) {
    EXPECT_EQ(validate(folder.write("bad.json", replaced(text, from, to))), 1) << to;
  }
}

TEST(ResourceReport, TellsKernelsFromTheFunctionsThatTheyCall) {
  const auto kernels = tools::parse_resource_report(R"(
ptxas info    : Compiling entry function '_Z1av' for 'sm_90'
ptxas info    : Function properties for _Z1av
    16 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 4096 bytes smem
ptxas info    : Function properties for _Z6helperv
    64 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
)");
  ASSERT_EQ(kernels.size(), 1U);
  const detail::KernelResources& kernel = kernels[0];
  EXPECT_EQ(
      std::tuple(kernel.symbol, kernel.registers, kernel.static_shared_bytes, kernel.local_bytes),
      std::tuple("a()", 40, 4096, 16));
}

}  // namespace
}  // namespace launchfit::test
