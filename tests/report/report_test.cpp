#include <random>

#include "survey/result.hpp"
#include "tests/campaign/with_campaign.hpp"

namespace launchfit::test {
namespace {

/// Run inside the page: leaves each section's text as JSON, after the test's own script.
constexpr const char* page_probe = R"js(
const seen = { elements: document.querySelectorAll("main :is(img, script, u)").length };
for (const part of document.querySelectorAll("main, [id]:not(script)"))
  seen[part.id || "all"] = part.innerText.replace(/\s+/g, " ");
seen.cells = [...document.querySelectorAll(".cell title")].map((title) => title.textContent);
seen.lines = [...document.querySelectorAll(".line title")].map((title) => title.textContent);
seen.axes = [...document.querySelectorAll("#heat select")].map((list) => list.value);
document.documentElement.replaceChildren("SEEN" + encodeURIComponent(JSON.stringify(seen)) + "NEES");
)js";

class Report : public WithCampaign {
 protected:
  void SetUp() override {
    if (!fs::exists("/usr/bin/chromium"))
      GTEST_SKIP() << "Chromium is not installed; tools/test.sh --all installs it";
  }

  /// What Chromium shows of the report of those files. Anything on its console fails the test.
  json shown(std::vector<std::string> files, const std::string& script = "") {
    files.insert(files.begin(), "report");
    const Outcome made = run(files);
    EXPECT_EQ(made.status, 0) << made.err;
    folder.write("probed.html",
                 contents(folder / "report.html") + "<script>" + script + page_probe + "</script>");
    const Outcome browser =
        run_program(folder,
                    {"/usr/bin/chromium", "--headless", "--no-sandbox", "--disable-gpu",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                     "--user-data-dir=browser", "--enable-logging=stderr", "--dump-dom",
                     "file://" + (folder / "probed.html").string()},
                    {"HOME=" + folder.path().string()});
    EXPECT_THAT(browser.err, Not(says("CONSOLE")));
    const std::size_t start = browser.out.find("SEEN") + 4;
    const std::string_view coded =
        std::string_view{browser.out}.substr(start, browser.out.find("NEES") - start);
    std::string text;
    for (std::size_t i = 0; i < coded.size(); i += coded[i] == '%' ? 3U : 1U)
      text += coded[i] == '%'
                  ? static_cast<char>(std::stoi(std::string{coded.substr(i + 1, 2)}, nullptr, 16))
                  : coded[i];
    return json::parse(text);
  }

  static json result(json configuration, double time_ms) {
    return {{"configuration", std::move(configuration)},
            {"invalidity", "correct"},
            {"times", {{"runtimes", json::array({time_ms})}}}};
  }

  void write_results(const std::string& name, const std::string& gpu, const json& results,
                     const std::string& kernel = "k") {
    folder.write(
        name,
        json{{"metadata", {{"device", gpu}, {"kernel", kernel}}}, {"results", results}}.dump());
  }
};

TEST_F(Report, ShowsASurvey) {
  const std::string survey =
      detail::format_survey({{{.name = "void scale<u>(float*)",
                               .share = 0.5,
                               .finding = {detail::SizeVerdict::GridStride, "<u>why</u>"},
                               .own = Launch{{20, 1, 1, 128, 1, 1}},
                               .best = Launch{{264, 1, 1, 32, 8, 1}},
                               .gain = 2},
                              {.name = "other", .share = 0.5}}});
  folder.write("survey.json", survey);
  const json page = shown({"survey.json"});
  EXPECT_THAT(
      page["surveys"].get<std::string>(),
      says("together 1.33", "scale 50.0% grid_stride <u>why</u> <<<20, 128>>> <<<264, 32x8>>> 2.00",
           "other 50.0% unknown"));
  EXPECT_EQ(page["elements"], 0);
  folder.write("survey.json", survey.substr(0, 200));
  EXPECT_THAT(run({"report", "survey.json"}).err, says("survey.json: cannot be read as a survey"));
}

TEST_F(Report, ShowsWhatTheResultsHold) {
  for (const auto& [gpu, slowness] : {std::pair{"Fast", 1.0}, {"Slow", 2.5}}) {
    json results = json::array();
    for (const int block : {32, 64, 128}) {
      for (const int grid : {10, 2}) {
        for (const int tile : {1, 2})
          results.push_back(result({{"tile", tile}, {"block", block}, {"grid", grid}},
                                   slowness * 128 / block * tile));
      }
    }
    for (const int line : {7, 19}) {
      results.push_back(
          {{"configuration", {{"tile", line}, {"block", 256}, {"grid", 2}}},
           {"invalidity", "compile"},
           {"measurements",
            {{{"name", "reason"}, {"value", "line " + std::to_string(line) + ": no room"}}}}});
    }
    write_results(std::string{gpu} + ".json", gpu, results);
  }
  const json page = shown({"Fast.json", "Slow.json"});
  EXPECT_THAT(page["gains"].get<std::string>(),
              says("Fast 4 ms first result 1 ms 4.00× block=128, grid=10, tile=1"));
  EXPECT_THAT(page["gpus"].get<std::string>(), says("1 ms fastest 2.5 ms 2.50×"));
  EXPECT_THAT(page["failures"].get<std::string>(), says("k 4 did not compile line 7: no room"));
  // Of the variance in log2 of time, block has 2/3 and tile 1/4. Each is then corrected for chance.
  EXPECT_THAT(page["importance"].get<std::string>(), says("block 67% 128 tile 20% 1 grid 0% 10"));
  EXPECT_THAT(page["lines"],
              ElementsAre("Slow: 2.5 ms at evaluation 9", "Fast: 1 ms at evaluation 9"));
  EXPECT_THAT(page["axes"], ElementsAre("grid", "block"));
  EXPECT_THAT(page["cells"],
              ::testing::AllOf(
                  ::testing::SizeIs(7),
                  ::testing::IsSupersetOf(
                      {json("2 failed"), json("2 ms, the best of 2: block=64, grid=2, tile=1")})));

  const json turned = shown({"Fast.json", "Slow.json"}, R"js(
    for (const [name, value] of [["Search", "Slow (Slow.json)"], ["Up", "tile"]]) {
      const list = document.querySelector(`select[name=${name}]`);
      list.value = value;
      list.dispatchEvent(new Event("change"));
    })js");
  EXPECT_THAT(turned["cells"],
              ::testing::Contains("5 ms, the best of 3: block=128, grid=2, tile=2"));
}

TEST_F(Report, ShowsACampaignAndItsProfileAndBands) {
  edit("block: 128", "block: 32 * (delay // 10)");
  plan("problem: p.yaml\nsizes: 64\ncandidates_per_task: 2");
  run_here();
  step("collect");
  const json page = shown({file, "profiles", project_file("profiles/data/h100.json").string()});
  EXPECT_THAT(page["campaigns"].get<std::string>(), says("twice 2 done"));
  EXPECT_THAT(page["gains"].get<std::string>(),
              says("30 µs 10 µs 3.00× delay=10 (campaign)", "16.93 µs 8.657 µs 1.96×"));
  EXPECT_THAT(page["gains"].get<std::string>(), Not(says("not recorded")));
  EXPECT_THAT(shown({data_file("profile_v1.json").string()})["gains"].get<std::string>(),
              says("not recorded"));
  EXPECT_THAT(page["all"].get<std::string>(), says("geometric mean of 36"))
      << "35 bands, and the campaign once";
  EXPECT_THAT(shown({"profiles"})["gains"].get<std::string>(),
              says("30 µs 10 µs 3.00× delay=10,mood=0 (tuned)"));
  EXPECT_THAT(page["progress"].get<std::string>(), says("3 configurations"));
  EXPECT_THAT(page["heat"].get<std::string>(), says("block as launched", "grid as launched"));
  EXPECT_THAT(page["bands"].get<std::string>(),
              says("ClusterMoments[0] sum_cells", "186, 1024 6.408 µs 744, 256"));
  EXPECT_THAT(page["all"].get<std::string>(), Not(says("rehearsal")));
}

TEST_F(Report, NamesStayTextAndARehearsalIsMarked) {
  const std::string odd = "</script><!--<u>&amp;\"'<img src=x onerror=console.log(1)>{data}";
  const json failure{{"configuration", {{odd, 3}}},
                     {"invalidity", "runtime"},
                     {"measurements", {{{"name", "reason"}, {"value", odd}}}}};
  write_results("<u>.json", odd, {result({{odd, odd}}, 1), result({{odd, 2}}, 2), failure}, odd);
  write("s.json", {{.device = {odd},
                    .tool = odd,
                    .kernels = {{.bands = {{0, 50, linear(1, 32)}}, .symbol = odd}}}});
  record_delays();
  plan("problem: p.yaml\nbudget: 3\nreplay: r.json");
  run_here();
  const json page = shown({"<u>.json", "s.json", "c.campaign/rehearsal"});
  EXPECT_EQ(page["elements"], 0);
  for (const char* part : {"gains", "searches", "importance", "bands", "failures"})
    EXPECT_THAT(page[part].get<std::string>(), says(odd)) << part;
  EXPECT_THAT(page["all"].get<std::string>(),
              says("<u>.json", "twice (a rehearsal)", "not measured"));
}

TEST_F(Report, OfAHundredThousandResultsIsUnder5Megabytes) {
  std::mt19937 random{8};
  std::string text = R"({"results": [)";
  for (int i = 0; i < 100'000; ++i) {
    text += i == 0 ? R"({"configuration": {)" : R"(,{"configuration": {)";
    for (int axis = 0; axis < 16; ++axis)
      text += (axis == 0 ? "\"p" : ",\"p") + std::to_string(axis) +
              "\":" + std::to_string(random() % (axis == 0 ? 1000 : 30));
    text += R"(}, "invalidity": "correct", "times": {"runtimes": [1.)" + std::to_string(random()) +
            "]}}";
  }
  folder.write("many.json", text + "]}");
  EXPECT_THAT(shown({"many.json"})["all"].get<std::string>(), says("100,000 results"));
  EXPECT_LT(fs::file_size(folder / "report.html"), 5'000'000U);
}

TEST_F(WithCampaign, AReportNeverOverwritesDataOrHidesABadInput) {
  write("s.json",
        {{.device = {"G"}, .tool = "T", .kernels = {{.bands = {{0, 50, linear(1, 32)}}}}}});
  EXPECT_THAT(run({"report", "s.json", "-o", "s.json"}).err,
              says("s.json: exists and is no report"));
  folder.write("index.html", "<!DOCTYPE html>\n<p>Mine");
  EXPECT_EQ(run({"report", "s.json", "-o", "index.html"}).status, 2);
  folder.write("broken.json", "[\n{\"device\": }]");
  const Outcome outcome = run({"report", "s.json", "broken.json"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says("broken.json", "line 2"));
  EXPECT_THAT(run({"report", "bin"}).err, says("bin: holds no"));
  EXPECT_FALSE(fs::exists(folder / "report.html"));
  folder.write("cut.journal",
               replaced(contents(data_file("journal_v1.jsonl")), "\"fate\"", "\"fa"));
  EXPECT_THAT(run({"report", "cut.journal"}).err, says("cut.journal:2: skipped 1 damaged line"));
}

TEST_F(Report, ShowsEnergyAgainstTimeWithItsParetoFront) {
  json results = json::array();
  for (const auto& [time_ms, energy_j] :
       {std::pair{1.0, 0.5}, {2.0, 0.6}, {3.0, 0.4}, {4.0, 0.0}}) {
    results.push_back(result({{"x", results.size()}}, time_ms));
    if (energy_j > 0)
      results.back()["measurements"] = {{{"name", "energy_j"}, {"value", energy_j}}};
  }
  write_results("r.json", "G", results);
  const json seen = shown({"r.json"}, R"js(document.querySelector("#energy p").textContent =
      [...document.querySelectorAll(".point")].map((p) => `${p.classList.length} ${p.textContent}`).join("|");)js");
  EXPECT_THAT(seen["energy"].get<std::string>(),
              says("2 1 ms, 500 mJ: x=0|1 2 ms, 600 mJ: x=1|2 3 ms, 400 mJ: x=2 "));
}

}  // namespace
}  // namespace launchfit::test
