#include "support/text.hpp"
#include "tests/tune/with_tuning.hpp"
#include "tuning/check/inspection.hpp"
#include "tuning/formats/digest.hpp"

namespace launchfit::test {
namespace {

using Tune = WithTuning;

TEST_F(Tune, GivesATableAProfileAndResults) {
  add_moods("0, 3");
  edit("block: 128", "block: 128 if delay != 20 else 2048");
  const Outcome outcome = run(tune_with({"--results", "r.json"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, says("30 us    10 us", "3.00x", "1  could not be launched",
                                "checked against the default configuration"));
  EXPECT_THAT(outcome.err,
              ::testing::AllOf(says("progress: ", "best 10 us", " left"), Not(says("\r"))));

  const auto served =
      run_for_json({"lookup", "--profile", "sizes.json", "--device", "Fake 0", "--tool", "twice"});
  EXPECT_EQ(served["parameters"]["delay"], 10);
  EXPECT_EQ(served["grid_x"], 8);
  EXPECT_EQ(served["origin"], "tuned");
  const auto replayed = run_for_json({"replay", "r.json"});
  EXPECT_EQ(replayed["configurations"], 4);
  EXPECT_NEAR(replayed["optimum_us"].get<double>(), 10, 1e-3);
  std::multiset<std::string> kinds;
  const auto t4 = nlohmann::json::parse(contents(folder / "r.json"));
  for (const auto& result : t4["results"]) {
    kinds.insert(result["invalidity"].get<std::string>());
    EXPECT_TRUE(result["correctness"].is_number() && result["times"]["runtimes"].is_array());
  }
  EXPECT_THAT(kinds, ElementsAre("compile", "correct", "correct", "runtime"));
  // The block that cannot be launched is the first to be recorded.
  EXPECT_EQ(t4["results"][0]["measurements"][0]["name"], "time");
}

TEST_F(Tune, DrawsABarOnATerminal) {
  const Outcome outcome = run_program(folder,
                                      {"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
                                       LAUNCHFIT_COMMAND, "tune", "p.yaml"},
                                      {variables[0], variables[2], "TERM=xterm"});
  EXPECT_THAT(outcome.out, says("\r[#", "/3, best 10 us", " left\x1b[K"));
}

TEST_F(Tune, TimesEqualBinariesAndLaunchesOnce) {
  edit("delay: [30, 10, 20]", "delay: 30\n  unread: [0, 1]\n  width: [64, 128]");
  edit("block: 128", "block: width");
  const auto report = run_for_json(tune_with({}));
  EXPECT_EQ(report["fates"]["measured"], 4);
  EXPECT_EQ(report["timed_once"], 2);
  EXPECT_EQ(std::ranges::count(contents(folder / "loaded"), '\n'), 4)
      << "each of the two, and each in the final";
}

TEST_F(Tune, BudgetsCountOverAllRuns) {
  edit("block:", "budget: {fraction: 0.3}\nblock:");
  EXPECT_EQ(run_for_json(tune_with({}))["configurations"], 1);
  const auto more = run_for_json(tune_with({"--budget", "2"}));
  EXPECT_EQ(std::pair(more["resumed"].get<int>(), more["configurations"].get<int>()),
            std::pair(1, 2));
  EXPECT_EQ(run_for_json(tune_with({"--time", "0.001"}))["stop_reason"], "time");
  EXPECT_EQ(records().size(), 2U);
  EXPECT_EQ(run_for_json(tune_with({"--time", "0.001", "--journal", "other"}))["fates"]["measured"],
            1);
  EXPECT_THAT(contents(folder / "sizes.json"), Not(says("\"delay\": 30")))
      << "the better winner stays";
}

TEST_F(Tune, ATimeoutIsTriedAgainOnlyUnderALongerDeadline) {
  add_moods("0, 8");
  edit("[30, 10, 20]", "[30]");
  ASSERT_EQ(run(tune_with({"--budget", "1"})).status, 0);
  for (const auto& [deadline, count] : {std::pair{"0.6", 2U}, {"0.6", 2U}, {"0.7", 3U}}) {
    const auto report = run_for_json(tune_with({"--compile-deadline", deadline}));
    EXPECT_EQ(report["fates"]["timed_out"], 1);
    EXPECT_EQ(records().size(), count);
  }
  EXPECT_THAT(fate_of(8), says("still compiling after 0.6 s"));
}

TEST_F(Tune, AStandInThatMostDisagreeWithWinsNothingAndYieldsToTheDefault) {
  edit("mood: [0]\n  delay: [30, 10, 20]", "delay: [30, 10]\n  mood: [0]");
  add_moods("0, 4");
  edit("access: write", "access: write, fill: 0");
  folder.write("hang_at_30", "");
  const Outcome disputed = run(tune_with({"--jobs", "1", "--deadline", "1"}));
  EXPECT_EQ(disputed.status, 1);
  EXPECT_THAT(disputed.err, says("the others disagree"));
  EXPECT_FALSE(fs::exists(folder / "sizes.json"));

  for (const int resumed : {0, 3}) {
    const auto report = run_for_json(tune_with({}));
    EXPECT_EQ(report["resumed"], resumed);
    EXPECT_EQ(report["checked_against"], "default");
    EXPECT_EQ(report["fates"]["measured"], 2);
  }
}

TEST_F(Tune, AWorkerThatIsKilledFromOutsideCostsNothing) {
  folder.write("kill_at_10", "");
  EXPECT_EQ(
      run_for_json(tune_with({"--search", "exhaustive", "--budget", "2"}))["fates"]["measured"], 2);
  EXPECT_FALSE(fs::exists(folder / "kill_at_10"));
  folder.write("kill_at_10", "");
  const auto report = run_for_json(tune_with({}));
  EXPECT_FALSE(fs::exists(folder / "kill_at_10"));
  EXPECT_EQ(report["fates"]["measured"], 3);
  EXPECT_EQ(report["best"]["parameters"]["delay"], 10);
}

TEST_F(Tune, ALeaderThatFailsLaterLosesItsPlace) {
  ASSERT_EQ(run(tune_with({"--search", "exhaustive", "--budget", "2"})).status, 0);
  folder.write("fault_at_10", "");
  const auto report = run_for_json(tune_with({}));
  EXPECT_EQ(report["best"]["parameters"]["delay"], 20);
  EXPECT_THAT(contents(folder / "p.journal"), says("on a later run"));
  EXPECT_THAT(contents(folder / "sizes.json"), says("\"delay\": 20"));
}

TEST_F(Tune, SaysWhatChangedAndMixesNothing) {
  edit("[30, 10, 20]", "[30]");
  ASSERT_EQ(run(tune_with({})).status, 0);
  for (const auto& [file, from, to, words] :
       {std::tuple{"moody.cu", "2 * input[i]", "2 * input[i] ", "another kernel"},
        {"p.yaml", "[30]", "[10]", "another space"},
        {"p.yaml", "i + 1", "i + 2", "another set of arguments"}}) {
    edit(from, to, file);
    const Outcome outcome = run(tune_with({"--json"}));
    EXPECT_THAT(outcome.err, says(words, "not used"));
    EXPECT_EQ(nlohmann::json::parse(outcome.out)["resumed"], 0);
  }
  EXPECT_THAT(run(tune_with({"--device", "1"})).err, says("another GPU"));
  edit("i + 2", "i+1");
  edit("kernel:", "# A comment changes nothing.\nkernel:");
  EXPECT_EQ(run_for_json(tune_with({}))["resumed"], 1);
}

TEST_F(Tune, SurvivesAJournalThatIsCutAnywhere) {
  ASSERT_EQ(run(tune_with({})).status, 0);
  const std::string whole = contents(folder / "p.journal");
  const std::size_t second_end = whole.find('\n', whole.find('\n') + 1);
  for (const auto& [length, kept] : {std::pair{std::size_t{5}, 0},
                                     {second_end - 1, 0},
                                     {second_end, 1},
                                     {whole.size() - 9, 3}}) {
    folder.write("p.journal", whole.substr(0, length) + (kept == 0 ? std::string(40, '\0') : ""));
    const auto report = run_for_json(tune_with({}));
    EXPECT_EQ(report["resumed"], kept) << length;
    EXPECT_EQ(report["best"]["parameters"]["delay"], 10);
    EXPECT_EQ(records().size(), 3U);
  }
}

TEST_F(Tune, ReadsTheFirstFormatOfJournal) {
  // A run is named after its compiler and source too, and the compiler here may be another.
  folder.write("p.yaml", contents(data_file("journal_v1.yaml")));
  ASSERT_EQ(run(tune_with({"--budget", "1"})).status, 0);
  const auto header_of = [](const std::string& text) {
    return nlohmann::json::parse(text.substr(0, text.find('\n')));
  };
  std::string stored = contents(data_file("journal_v1.jsonl"));
  const auto then = header_of(stored);
  const auto now = header_of(contents(folder / "p.journal"));
  for (const char* key : {"space", "arguments", "gpu"}) EXPECT_EQ(now[key], then[key]) << key;
  for (const nlohmann::json& header : {then, now}) {
    std::string parts = header["source"];
    for (const char* key : {"space", "arguments", "gpu", "compiler"})
      parts += "\n" + header[key].get<std::string>();
    EXPECT_EQ(header["run"], detail::digest_of(parts));
  }
  std::string as_then = then["source"];
  for (const char* key : {"space", "arguments", "gpu", "compiler"})
    as_then += "\n" + now[key].get<std::string>();
  stored =
      detail::with_replaced(stored, then["run"].get<std::string>(), detail::digest_of(as_then));

  folder.write("p.journal", stored);
  const auto report = run_for_json(tune_with({"--deadline", "0.5", "--compile-deadline", "2"}));
  EXPECT_EQ(
      report["fates"],
      nlohmann::json::parse(
          R"({"measured": 4, "illegal": 2, "not_compiled": 1, "failed": 1, "timed_out": 2, "wrong": 1})"));
  EXPECT_EQ(report["best"]["parameters"]["delay"], 10);
  // Its winner is checked again, as that release did not after timing. The only other new line is
  // a header, by which the run is still found once a comment has changed.
  const std::string resumed = contents(folder / "p.journal");
  ASSERT_TRUE(resumed.starts_with(stored));
  const std::vector<std::string> added = detail::split(resumed.substr(stored.size()), '\n');
  ASSERT_EQ(added.size(), 2U);
  EXPECT_EQ(nlohmann::json::parse(added[1])["final"], true);
  edit("// Doubles", "// Makes twice", "moody.cu");
  EXPECT_EQ(run_for_json(tune_with({"--deadline", "0.5", "--compile-deadline", "2"}))["resumed"],
            11);
  EXPECT_EQ(contents(folder / "p.journal"), resumed);
}

TEST_F(Tune, RefusesBadFilesBeforeAnyWorkAndLeavesThemAlone) {
  folder.write("notes.txt", "mine");
  folder.write("newer", "{\"launchfit_journal\":2}\n");
  for (const auto& [flag, value, words] :
       {std::tuple{"--journal", "notes.txt", "not a Launchfit journal"},
        {"--journal", "newer", "use a newer Launchfit"},
        {"-o", "notes.txt", "notes.txt:1:"},
        {"-o", "no/sizes.json", "cannot be written"},
        {"--results", "p.yaml", "two purposes"},
        {"--size", "4x4", "no more than"},
        {"--device", "2", "no GPU 2"},
        {"--deadline", "nan", "above 0"}}) {
    const Outcome outcome = run(tune_with({flag, value}));
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_THAT(outcome.err, says(words));
  }
  EXPECT_EQ(contents(folder / "notes.txt"), "mine");
  EXPECT_FALSE(fs::exists(folder / "loaded"));
}

TEST_F(Tune, ChecksArgumentsAgainstTheKernelBeforeALaunch) {
  edit("type: int,", "type: float,");
  const Outcome outcome = run(tune_with({}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              says("p.yaml", "argument 3 (count) is a float", "takes an integer of 32 bits"));
  edit("  count: {type: float, value: count}\n", "");
  EXPECT_THAT(run(tune_with({"--compile-only", "--arch", "sm_90"})).err,
              says("has 3 parameters and is given 2"));
  EXPECT_FALSE(fs::exists(folder / "loaded"));
}

TEST_F(Tune, SaysWhenNothingWasChecked) {
  add_moods("0, 4");
  edit("[30, 10, 20]", "[30]");
  EXPECT_THAT(run(tune_with({"--no-check"})).out, says("2  measured", "NOT checked"));
  edit("fill: i + 1", "fill: 0");
  edit("access: write", "access: write, fill: 0");
  const Outcome outcome = run(tune_with({}));
  EXPECT_THAT(outcome.err + outcome.out, says("a kernel that skips it would pass", "NOT checked"));
}

TEST_F(Tune, CompilesWithNoGpuAndOnlyOnce) {
  variables = {"LAUNCHFIT_CACHE_DIR=cache", "CUDA_VISIBLE_DEVICES="};
  add_moods("0, 3");
  for (const int cached : {0, 3}) {
    const auto report = run_for_json(tune_with({"--compile-only", "--arch", "sm_90"}));
    EXPECT_EQ(std::tuple(report["compiled"], report["failed"], report["from_cache"]),
              std::tuple(3, 1, cached));
  }
  EXPECT_THAT(run(tune_with({"--compile-only"})).err, says("needs --arch"));
  EXPECT_EQ(run(tune_with({"--compile-only", "--arch", "sm_999"})).status, 2);
  EXPECT_EQ(run(tune_with({})).status, 1);
  EXPECT_FALSE(fs::exists(folder / "p.journal"));
}

template <typename T>
inspection::Tally tally(const std::vector<T>& output, const std::vector<T>& expected, bool is_real,
                        double absolute, double relative = 0) {
  return inspection::tally_of({{output.data(), sizeof(T), is_real, std::is_signed_v<T>},
                               expected.data(),
                               output.size(),
                               {absolute, relative}},
                              0, 1);
}

TEST(Inspection, ComparesEveryKindOfElement) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const auto reals =
      tally<float>({-0.0F, 101, 0.4F, -nan, infinity, 103, nan, 1, 1},
                   {0, 100, 0, nan, infinity, 100, 1, nan, infinity}, true, 0.5, 0.02);
  EXPECT_EQ(std::tuple(reals.misses, reals.first_miss, reals.finite), std::tuple(4U, 5U, 5U));
  EXPECT_EQ(tally<std::int8_t>({-128, 1}, {127, -1}, false, 0).gaps, 257);
  EXPECT_EQ(tally<std::uint64_t>({~0ULL}, {~0ULL - 1}, false, 0).misses, 1U);
  EXPECT_EQ(tally<std::uint16_t>({0xc100, 0x0001}, {0x3c00, 0}, true, 0).gaps, 3.5 + 0x1p-24);
  EXPECT_EQ(tally<std::uint16_t>({0x7c00, 0x7e00}, {0x7bff, 0xffff}, true, 1e9).misses, 1U);
}

TEST(Inspection, AChecksumSeesEveryByteAtAnyAlignment) {
  alignas(8) std::array<unsigned char, 40> bytes{};
  for (std::size_t start = 0; start < 8; ++start) {
    const auto sum = [&] {
      return inspection::checksum_of(&bytes.at(start), 27, 0, 2) +
             inspection::checksum_of(&bytes.at(start), 27, 1, 2);
    };
    const inspection::Count before = sum();
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes.at(i) = 0x80;
      EXPECT_EQ(sum() != before, i >= start && i < start + 27) << start << " " << i;
      bytes.at(i) = 0;
    }
  }
}

}  // namespace
}  // namespace launchfit::test
