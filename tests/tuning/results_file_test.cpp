#include <zlib.h>

#include "tests/tools/command.hpp"
#include "tuning/formats/results_file.hpp"

namespace launchfit::test {
namespace {

const std::string t4 = R"({"schema_version": "1.0.0", "results": [
 {"configuration": {"block": "32", "way": "a"}, "invalidity": "correct", "correctness": 1, "objectives": ["GFLOP/s"],
  "times": {"runtimes": [9, 9]}, "measurements": [{"name": "GFLOP/s", "value": 70}, {"name": "time", "value": 2, "unit": ""}]},
 {"configuration": {"block": 64, "way": "a"}, "invalidity": "correct", "objectives": ["Duration"],
  "measurements": [{"name": "Overhead", "value": 1, "unit": "s"}, {"name": "Duration", "value": 500, "unit": "Microseconds"}]},
 {"configuration": {"block": 64, "way": "NaN"}, "invalidity": "correct", "times": {"runtimes": [1, 2]}},
 {"configuration": {"block": 96, "way": "a"}, "invalidity": "runtime", "correctness": 1,
  "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]},
 {"configuration": {"block": 97, "way": "a"}, "invalidity": "constraints"}
], "metadata": {"timeunit": "miliseconds"}})";

const std::string cache_head =
    R"({"device_name": "A GPU", "tune_params_keys": ["block", "shape"], "objective": "time",
"cache": {)";
const std::string cache_records = R"json(
"32,(1, 2)": {"block": 32, "shape": [1, 2], "time": 1.5, "times": [1, 2], "GFLOP/s": Infinity},
"64,(1, 2)": {"block": 64, "shape": [1, 2], "time": "CompilationFailedConfig"},
"96,(1, 2)": {"block": 96, "shape": [1, 2], "__error__": "RuntimeFailedConfig"},
"97,(1, 2)": {"block": 97, "shape": [1, 2], "time": "InvalidConfig"},
"128,(1, 2)": {"block": 128, "shape": [1, 2], "time": 1e20},
"160,(1, 2)": {"block": 160, "shape": [1, 2], "time": NaN})json";

std::vector<std::string> rows_of(const std::string& text) {
  std::vector<std::string> rows;
  for (const auto& [parameters, time_us] : detail::parse_results(text, "r.json").results) {
    rows.push_back(parameters.text() + " " + (time_us ? Value{*time_us}.text() : "failed"));
  }
  return rows;
}

std::string results_fault(const std::string& text) {
  return thrown<InputError>([&] { return rows_of(text); });
}

TEST(ResultsFiles, T4IsReadAsItsWritersWriteIt) {
  EXPECT_THAT(rows_of(t4), ElementsAre("block=32,way=a 2000", "block=64,way=a 500",
                                       "block=64,way=NaN 1500", "block=96,way=a failed"));
  EXPECT_EQ(detail::parse_results(t4, "").results.at(0).parameters.get("block"), 32);
  EXPECT_EQ(rows_of(replaced(t4, "miliseconds", "Nanoseconds")).at(0), "block=32,way=a 0.002");
  EXPECT_EQ(rows_of("\xef\xbb\xbf// saved by hand\r\n" + t4), rows_of(t4));
}

TEST(ResultsFiles, ACacheIsReadWithEveryMarkOfFailure) {
  EXPECT_THAT(rows_of(cache_head + cache_records + "}}"),
              ElementsAre("block=32,shape=[1,2] 1500", "block=64,shape=[1,2] failed",
                          "block=96,shape=[1,2] failed", "block=128,shape=[1,2] failed",
                          "block=160,shape=[1,2] failed"));
}

TEST(ResultsFiles, ACacheWithSortedKeysReadsTheSame) {
  const std::string records = R"({"cache": {)" + cache_records;
  EXPECT_EQ(rows_of(records + R"(}, "tune_params_keys": ["block", "shape"]})"),
            rows_of(cache_head + cache_records + "}}"));
  EXPECT_THAT(results_fault(records + "}}"), says("no \"tune_params_keys\""));
}

TEST(ResultsFiles, ACacheThatBreaksOffAnywhereGivesItsWholeRecords) {
  const std::vector<std::string> all = rows_of(cache_head + cache_records + "}}");
  for (std::size_t length = 0; length <= cache_records.size(); ++length) {
    const std::string cut = cache_records.substr(0, length);
    const auto whole =
        std::ranges::count(cut, '}') - (cut.find("InvalidConfig\"}") == std::string::npos ? 0 : 1);
    ASSERT_EQ(rows_of(cache_head + cut), std::vector(all.begin(), all.begin() + whole)) << cut;
    ASSERT_EQ(rows_of(cache_head + cut + "\n").size(), whole) << cut;
    ASSERT_TRUE(detail::parse_results(cache_head + cut, "").is_unfinished);
  }
}

TEST(ResultsFiles, FaultsNameTheFileAndThePlace) {
  EXPECT_THAT(results_fault(t4.substr(0, 400)), says("r.json", "line 5", "not valid"));
  EXPECT_THAT(results_fault(cache_head + replaced(cache_records, "1.5,", "1.5") + "}}"),
              says("r.json", "line 3"));
  EXPECT_THAT(results_fault(replaced(t4, "\"invalidity\": \"runtime\",", "")),
              says("results[3]", "invalidity"));
  EXPECT_THAT(results_fault(replaced(t4, "[1, 2]", "[]")), says("results[2]", "no time"));
  EXPECT_THAT(results_fault(replaced(t4, "500", "-500")), says("results[1]", "negative"));
  EXPECT_THAT(results_fault(replaced(t4, "500", "\"n/a\"")), says("results[1]", "no number"));
  EXPECT_THAT(results_fault(replaced(t4, "\"runtime\"", "\"ok\"")), says("results[3]", "\"ok\""));
  EXPECT_THAT(results_fault(replaced(t4, "500", "true")), says("results[1]", "no number"));
  EXPECT_THAT(results_fault(replaced(t4, "miliseconds", "ticks")), says("timeunit", "ticks"));
  EXPECT_THAT(results_fault(cache_head + replaced(cache_records, "\"block\": 64,", "") + "}}"),
              says("\"64,(1, 2)\"", "\"block\""));
  EXPECT_THAT(results_fault("[{\"device\": \"a profile\"}]"), says("neither"));
  EXPECT_THAT(results_fault(std::string(100'000, '[')), says("32 levels"));
  EXPECT_THAT(results_fault(t4 + std::string(1, '\0') + "more"), says("zero byte"));
}

TEST(ResultsFiles, DamageGivesResultsOrAnInputError) {
  int refused = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    Dice dice{seed};
    const std::string text = damaged(seed % 2 == 0 ? t4 : cache_head + cache_records + "}}", dice);
    refused += results_fault(text).starts_with("r.json") ? 1 : 0;
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 500);
}

class ReplayCommand : public WithCommand {
 protected:
  ReplayCommand() {
    gzFile packed = gzopen((folder / "t4.json.gz").c_str(), "wb");
    gzputs(packed, t4.c_str());
    gzclose(packed);
    folder.write("t4.json", t4);
  }
};

TEST_F(ReplayCommand, ScoresASearcherOnAPlainOrGzippedFile) {
  for (const char* file : {"t4.json", "t4.json.gz"}) {
    const auto report =
        run_for_json({"replay", file, "--budget", "1", "--seeds", "2", "--search", "exhaustive"});
    EXPECT_EQ(report["mean_fraction"], 0.25);
    EXPECT_EQ(report["configurations"], 4);
    EXPECT_EQ(report["best"]["parameters"]["block"], 32);
  }
  EXPECT_EQ(run_for_json(
                {"replay", "t4.json", "--budget", "1", "--history", "t4.json.gz"})["mean_fraction"],
            1);
  EXPECT_THAT(run({"replay", "t4.json"}).out, says("1.0000", "block=64,way=a"));
}

TEST_F(ReplayCommand, BadInputExitsWith2) {
  const std::string packed = contents(folder / "t4.json.gz");
  folder.write("cut.json.gz", packed.substr(0, packed.size() - 3));
  folder.write("other.json", cache_head + R"("7": {"block": 7, "shape": 1, "time": 1}}})");
  folder.write("empty.json", cache_head);
  const auto fault = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "replay");
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(fault({"cut.json.gz"}), says("cut.json.gz", "unexpected end of file"));
  EXPECT_THAT(fault({"missing.json"}), says("missing.json", "No such file"));
  EXPECT_THAT(fault({"empty.json"}), says("breaks off", "no result with a time"));
  EXPECT_THAT(fault({"t4.json", "--history", "other.json"}), says("other.json", "shares no"));
  EXPECT_THAT(fault({"t4.json", "--search", "genetic"}), says("genetic", "exhaustive"));
  EXPECT_THAT(fault({"t4.json", "--budget", "0"}), says("--budget"));
}

TEST_F(ReplayCommand, CtrlCKeepsTheBestSoFar) {
  // Sends SIGINT once the command has a handler for it.
  const std::string script = R"sh(set -m; "$0" replay t4.json --seeds 2000000000 --json & 
    until [[ $(cat /proc/$!/comm) == launchfit ]] && (( 0x$(sed -n 's/^SigCgt:\s*//p' /proc/$!/status) & 2 )); do sleep 0.01; done
    sleep 0.3; kill -INT $!; wait $!)sh";
  const Outcome outcome = run_program(folder, {"bash", "-c", script, LAUNCHFIT_COMMAND});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report["interrupted"], true);
  EXPECT_EQ(report["best"]["time_us"], 500);
}

class RealResults : public WithCommand {
 protected:
  void SetUp() override {
    const char* const named = std::getenv("LAUNCHFIT_TEST_DATA");
    if (named == nullptr || !fs::exists(fs::path{named} / "results"))
      GTEST_SKIP() << "LAUNCHFIT_TEST_DATA names no folder of recorded results";
    data = named;
  }

  fs::path data;
};

TEST_F(RealResults, TheT4FileAndTheCacheOfOneRunAgree) {
  const auto report = [&](const char* name) {
    return run_for_json({"replay", data / "results" / name, "--budget", "300", "--seeds", "3",
                         "--search", "random"});
  };
  const auto from_t4 = report("convolution_A6000_T4.json.gz");
  EXPECT_EQ(from_t4["configurations"], 2442);
  EXPECT_EQ(from_t4, report("convolution_A6000_cache.json.gz"));
  const History ktt = read_history(data / "results/ktt_T4.json");
  ASSERT_EQ(ktt.size(), 4U);
  EXPECT_EQ(ktt[0].time_us, 96.256);
}

}  // namespace
}  // namespace launchfit::test
