#include "tests/campaign/with_campaign.hpp"
#include "tuning/space/part.hpp"

namespace launchfit::test {
namespace {

using CampaignPlan = WithCampaign;

TEST_F(CampaignPlan, PartsOfAFamilysSmallerSpaceAreNotRunOnTodays) {
  plan("family: helmholtz\nsizes: 8\ncandidates_per_task: 500");
  EXPECT_EQ(run({"campaign", "submit", "c.yaml", "--local"}).status, 0);
  json stored = json::parse(contents(folder / "c.campaign/plan.json"));
  stored["tasks"].erase(stored["tasks"].begin() + 2, stored["tasks"].end());
  for (json& task : stored["tasks"]) task.update({{"parts", 2}, {"candidates", 105}});
  folder.write("c.campaign/plan.json", stored.dump());
  EXPECT_THAT(run({"campaign", "submit", "c.yaml", "--local"}).err,
              says("c.yaml", "space of 8 has changed", "collect", "plan"));
  EXPECT_THAT(run({"campaign", "plan", "c.yaml"}).err, says("split into other tasks"));
  EXPECT_EQ(run({"campaign", "submit", "c.yaml", "--local"}).status, 0);
}

TEST_F(CampaignPlan, SizesCombineAlongEveryAxis) {
  const auto names = [&](const std::string& text) { return each(plan(text), "task"); };
  EXPECT_THAT(names("family: smm\nsizes: [8, 5, 5]"),
              ElementsAre("5x5x5", "5x5x8", "5x8x5", "5x8x8", "8x5x5", "8x5x8", "8x8x5", "8x8x8"));
  EXPECT_THAT(names("family: smm\nsizes: [4, 5 X 6 x 7, [9, 8, 7], {m: [1, 2], n: 3, k: 4}]"),
              ElementsAre("1x3x4", "2x3x4", "4x4x4", "5x6x7", "9x8x7"));
  EXPECT_THAT(names("family: helmholtz\nsizes: [range(7, 9), {lx: 4, elements: 2**10}]"),
              ElementsAre("4_elements=1024", "7", "8"));
  EXPECT_THAT(names("family: transpose\nsizes: [64x32, {x: 8, y: 9, z: 10, element_bytes: 16, "
                    "permutation: zxy}]"),
              ElementsAre("8x9x10_element_bytes=16_permutation=ZXY", "64x32x1"));
  EXPECT_THAT(names("family: helmholtz_fp32\nsizes: 16"), ElementsAre("16"));
  EXPECT_THAT(names("family: transpose\nsizes: {x: 8, y: 9, element_bytes: 2}"),
              ElementsAre("8x9x1_element_bytes=2"));
  EXPECT_THAT(names("problem: p.yaml"), ElementsAre("1001"));
  edit("problem_size: {count: 1001}", "grid: 8");
  edit("size: count, access", "size: 1001, access");
  edit("size: count, fill", "size: 1001, fill");
  edit("value: count", "value: 1001");
  EXPECT_THAT(names("problem: p.yaml"), ElementsAre("any"));
}

TEST_F(CampaignPlan, CountsCandidatesForTheSizeAndTheGpu) {
  edit("block:", "constraints: [delay < count]\nblock:");
  EXPECT_THAT(each(plan("problem: p.yaml\nsizes: [15, 25, 35]"), "candidates"),
              ElementsAre("1", "2", "3"));
  // Without tensor cores: 4 teams x 4 launch bounds x 10 groupings.
  EXPECT_THAT(each(plan("family: smm\nsizes: 5\ngpu: V100\ncandidates_per_task: 60"), "candidates"),
              ElementsAre("54", "53", "53"));
}

TEST(Parts, CoverASpaceOnceBesidesItsDefault) {
  std::mt19937 random{5};
  for (int round = 0; round < 20; ++round) {
    Space space;
    space.add_range("a", 1, 2 + round % 5)
        .add("way", {"p", "q"})
        .add("b", {1, 2, 3}, OnlyIf{"way", {"q"}});
    space.require("unequal", {"a", "b"}, [](int a, int b) { return a != b; });
    const std::uint64_t total = space.count().value_or(0);
    const Parameters first = space.sample(1, random()).front();
    std::multiset<std::string> seen{first.text()};
    for (detail::Part part{0, 1 + random() % total}; part.index < part.count; ++part.index) {
      for (const Parameters& parameters : part_of(space, part, first).list(99)) {
        if (parameters != first) seen.insert(parameters.text());
      }
      EXPECT_TRUE(part_of(space, part, first).contains(first));
    }
    EXPECT_EQ(seen.size(), total);
    EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), total);
  }
}

TEST_F(CampaignPlan, SkipsOnlyWhatTheProfileServesToThatGpu) {
  const std::string shipped = contents(project_file("profiles/data/h100_kernels.json"));
  folder.write("kept.json", shipped);
  const auto skipped = [&](const std::string& more) {
    return each(plan("family: smm\nsizes: [5x5x5, 5x5x6]\nprofile: kept.json\n" + more), "skipped");
  };
  EXPECT_THAT(skipped("gpu: H100"), ElementsAre("true", "false"));
  EXPECT_THAT(step("submit", {"--local"})["tasks"], ElementsAre("5x5x6"));
  EXPECT_THAT(skipped("gpu: nvidia h100 80GB HBM3"), ElementsAre("true", "false"));
  EXPECT_THAT(skipped("gpu: H100\nretune: true"), ElementsAre("false", "false"));
  EXPECT_THAT(skipped("gpu: A100"), ElementsAre("false", "false"));
  EXPECT_THAT(skipped(""), ElementsAre("false", "false"));
  EXPECT_THAT(run({"campaign", "plan", file}).err, says("NVIDIA H100 80GB HBM3", "\"gpu\""));

  detail::Profile stale = detail::parse_profile(shipped, "");
  for (detail::Entry& entry : stale) {
    for (detail::TunedVariant& variant : entry.variants) variant.fingerprint = "older";
  }
  write("kept.json", stale);
  EXPECT_THAT(skipped("gpu: H100"), ElementsAre("false", "false"));
}

TEST_F(CampaignPlan, AMistakeNamesItsPlaceAndRemedyAndWritesNothing) {
  folder.write(
      "other.json",
      R"({"results": [{"configuration": {"x": 1}, "invalidity": "correct", "times": {"runtimes": [1]}}]})");
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"sizes: 5", "c.yaml: names nothing to tune"},
           {"family: smm", "no value for m"},
           {"family: smm\nproblem: p.yaml", "c.yaml:2: problem: does not go with"},
           {"family: gemm", "use smm, helmholtz, helmholtz_fp32 or transpose"},
           {"family: smm\nsize: 5", "c.yaml:2: size: unknown key; did you mean sizes?"},
           {"family: smm\nsizes: [5, 65]",
            "c.yaml:2: sizes: m is 65; it must be a whole number from 1 to 64"},
           {"family: smm\nsizes: 5.5", "m is 5.5"},
           {"family: smm\nsizes: 5x5", "no value for k"},
           {"family: smm\nsizes: 5x5x5x5", "too many extents"},
           {"family: smm\nsizes: {m: 1, n: 1, l: 1}", "unknown axis; use m, n or k"},
           {"family: smm\nsizes: range(1, 65)", "over the limit of 100000 tasks"},
           {"family: transpose\nsizes: 2**20", "at the size 1048576x1048576x1048576"},
           {"family: smm\nsizes: 5\nbudget: 0", "c.yaml:3: budget"},
           {"family: smm\nsizes: 5\nslurm: {time: '1:30'}", "give minutes, H:MM:SS"},
           {"family: smm\nsizes: 5\nslurm: {account: \"a\\nb\"}", "control character"},
           {"family: smm\nsizes: 5\nslurm: {options: [-C h100]}", "--name=value"},
           {"family: smm\nsizes: 5\nslurm: {options: [--arr=1]}", "--array cannot be used"},
           {"problem: gone.yaml", "gone.yaml"},
           {"problem: p.yaml\nreplay: other.json",
            "other.json: has no time for any configuration"}}) {
    folder.write(file, text);
    const Outcome outcome = run({"campaign", "plan", file});
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_THAT(outcome.err, says(complaint));
  }
  EXPECT_FALSE(fs::exists(folder / "c.campaign"));
}

TEST_F(CampaignPlan, OnlyTheSiteMayChangeWithoutANewPlan) {
  folder.write(file, "problem: p.yaml");
  EXPECT_THAT(run({"campaign", "status", file}).err, says("run `launchfit campaign plan` first"));
  step("plan");
  folder.write(file,
               "problem: p.yaml  # Later.\nslurm: {partition: it's big, time: 90, gpus: 'h100:1'}");
  const Outcome listed = run({"campaign", "submit", file});
  EXPECT_THAT(listed.out,
              says(R"('--partition=it'\''s big')", "--time=90", "--gres=gpu:h100:1", "Add --yes"));
  EXPECT_FALSE(fs::exists(folder / "c.campaign/batches"));

  edit("2 * input", "2.0F * input", "moody.cu");
  EXPECT_THAT(run({"campaign", "submit", file}).err, says("what it tunes has changed"));
  step("plan");
  folder.write(file, "problem: p.yaml\nsizes: 7");
  EXPECT_THAT(run({"campaign", "submit", file}).err, says("c.yaml: has changed", "plan"));
}

}  // namespace
}  // namespace launchfit::test
