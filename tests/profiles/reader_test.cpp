#include "profiles/src/check.hpp"
#include "profiles/src/device_description.hpp"
#include "tests/support/files.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/samples.hpp"

namespace launchfit::test {
namespace {

using namespace detail;

const std::string clean_entry = R"({
  "device": "Tesla T4", "name": "Tool",
  "kernels": [[{"usage_start": 0, "usage_end": 100,
                "grid_x": 40, "grid_y": 1, "grid_z": 1,
                "block_x": 256, "block_y": 1, "block_z": 1}], []]
})";
const std::string clean = "[" + clean_entry + "]";

std::string edited(const std::string& from, const std::string& to) {
  return replaced(clean, from, to);
}

std::string refusal_of(const std::string& text) {
  return thrown<InputError>([&] { return parse_profile(text, "my.json"); });
}

std::string repeated(const std::string& piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

TEST(Reader, ReadsAsPeopleSave) {
  const Profile expected{entry({{band(0, 100, 40, 256)}, {}}, "Tool", "Tesla T4")};
  for (const std::string& text : {
           clean,
           clean_entry,
           "\xef\xbb\xbf" + clean,
           edited("\n", "\r\n") + "\r\n\r\n",
           "// tuned in May\n" + edited("256,", "256, /* was 128, */") + "// the end",
           edited(R"("device": "Tesla T4", "name": "Tool")",
                  R"("name":"Tool","device":"Tesla T4")"),
           edited("256", "256.0"),
           edited("256", "2.56e2"),
           edited("Tesla T4", " Tesla T4 "),
           edited("256,", R"(256, "origin": "File", "time_us": null,)"),
       }) {
    EXPECT_EQ(parse_profile(text, "my.json"), expected) << text;
  }
}

TEST(Reader, NamesTheEntryAndCauseOfABadValue) {
  const std::string place = R"(my.json: entry 1 ("Tool" on "Tesla T4"), kernels[0][0])";
  EXPECT_THAT(refusal_of(edited("256", "256.5")), says(place, "block_x", "whole", "256.5"));
  EXPECT_THAT(refusal_of(edited("256", "\"256\"")), says(place, "block_x", "the text"));
  EXPECT_THAT(refusal_of(edited("256", "4294967552")), says(place, "block_x", "4294967552"));
  EXPECT_THAT(refusal_of(edited("grid_y", "gridy")), says(place, "\"grid_y\" is missing"));
  EXPECT_THAT(refusal_of(edited("256", R"(256, "origin": "tund")")), says(place, "\"tund\""));
  EXPECT_THAT(refusal_of(edited("256", R"(256, "time_us": -1)")), says(place, "time_us"));
  EXPECT_THAT(refusal_of(edited("[]", "{}")), says("kernels[1]", "array of bands"));
  EXPECT_THAT(refusal_of("[" + clean_entry + ", 7]"), says("my.json: entry 2", "object"));
}

TEST(Reader, NamesTheLineAndCauseOfBadSyntax) {
  EXPECT_THAT(refusal_of(edited("[]]", "[],\n]")), says("my.json:5:", "trailing comma"));
  EXPECT_THAT(refusal_of(edited("\"grid_y\"", "\"grid_x\"")), says("my.json:4:", "twice"));
  EXPECT_THAT(refusal_of(clean.substr(0, 70)), says("my.json:3:", "not valid"));
  EXPECT_THAT(refusal_of(edited("Tool", "Gr\xf6\xdf")), says("my.json:2:", "UTF-8"));
  EXPECT_THAT(refusal_of(clean + '\0' + clean), says("my.json:6:", "zero byte"));
  EXPECT_THAT(refusal_of(clean + clean), says("my.json:6:", "not valid"));
  EXPECT_THAT(refusal_of(" \n"), says("my.json", "empty"));
}

TEST(Reader, RefusesANewerVersionBeforeLookingAtItsKeys) {
  EXPECT_THAT(refusal_of(R"([{"format_version": 2, "gpu": 5}])"),
              says("my.json", "format version 2", "newer Launchfit"));
}

TEST(Reader, RefusesInputPastItsLimits) {
  EXPECT_THAT(refusal_of(std::string(1'000'000, '[')), says("limit of 32 levels"));
  EXPECT_THAT(refusal_of("[" + repeated("0,", 4'000'000)), says("limit of 4000000 values"));
  EXPECT_THAT(refusal_of(edited("[]", repeated("[],", 1'000'000) + "[]")), says("index 999999"));
  EXPECT_THAT(refusal_of("[" + repeated(R"({"device":"","name":"","kernels":[]},)", 100'001)),
              says("limit of 100000 entries"));

  Folder folder;
  const fs::path huge = folder.write("huge.json", "");
  fs::resize_file(huge, (max_profile_mebibytes << 20U) + 1);
  EXPECT_THAT(thrown<InputError>([&] { return read_profile(huge); }), says("huge.json", "128 MiB"));
}

TEST(Reader, DamageIsRefusedByNameOrReadsAsAProfileThatCanBeSaved) {
  int read = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    Dice dice{seed};
    const std::string text = damaged(format_profile(random_profile(dice)), dice);
    Profile profile;
    try {
      profile = parse_profile(text, "my.json");
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith("my.json:"));
      continue;
    }
    ++read;
    EXPECT_EQ(parse_profile(format_profile(profile), "saved"), profile) << "seed " << seed;
  }
  EXPECT_GT(read, 40);
}

std::vector<std::string> findings_of(const Profile& profile) {
  std::vector<std::string> lines;
  for (const Finding& finding : check_profile(profile)) {
    lines.push_back(finding.place + ": " + finding.cause);
  }
  return lines;
}

TEST(Check, AcceptsGapsAndTouchingBands) {
  EXPECT_THAT(
      findings_of({entry({{band(0, 9, 1, 32), band(10, 10, 1, 1024), band(50, 100, 1, 1)}})}),
      IsEmpty());
}

TEST(Check, FindsEachKindOfFault) {
  const Entry faulty = entry({{band(0, 50, 1, 32), band(50, 100, 1, 32)},
                              {band(60, 40, 1, 32), band(0, 101, 1, 32)},
                              {band(0, 9, 0, 32), band(10, 19, 1, 1025)},
                              {{0, 9, {1, 65536, 1, 32, 1, 1}}, {10, 19, {1, 1, 1, 1, 1, 65}}}});
  EXPECT_THAT(
      findings_of({faulty, entry({}, "Tool", "nvidia h100 80gb hbm3")}),
      ElementsAre(says("kernels[0][1]", "overlaps band 0"), says("kernels[1][0]", "reversed"),
                  says("kernels[1][1]", "outside 0 to 100"), says("below 1"), says("limit of 1024"),
                  says("limit of 65535"), says("limit of 64"), says("entry 2", "repeats")));
}

TEST(Check, StopsAfterAThousandFindings) {
  const auto lines = findings_of({entry({std::vector(5000, band(0, 100, 0, 0))})});
  ASSERT_EQ(lines.size(), 1001U);
  EXPECT_THAT(lines.back(), says("more findings"));
}

TEST(Description, SurvivesWritingAndReading) {
  const DeviceDescription h100 = described_h100();
  EXPECT_EQ(h100.key(), (DeviceKey{h100_name, "9.0", 132}));
  EXPECT_EQ(parse_device_description(format_device_description(h100), "gpu.json"), h100);
}

TEST(Description, NamesAKeyThatIsMissingOrOutOfRange) {
  const auto refusal = [](const std::string& from, const std::string& to) {
    const std::string text = replaced(format_device_description(described_h100()), from, to);
    return thrown<InputError>([&] { return parse_device_description(text, "gpu.json"); });
  };
  EXPECT_THAT(refusal(": 132", ": 0"), says("gpu.json", "multiProcessorCount", "from 1"));
  EXPECT_THAT(refusal("warpSize", "warp"), says("gpu.json", "\"warpSize\" is missing"));
  EXPECT_THAT(refusal("2147483647,", ""), says("maxGridSize", "three sizes"));
}

}  // namespace
}  // namespace launchfit::test
