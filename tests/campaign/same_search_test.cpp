// One seed gives one search, whichever way it is started.

#include <spdlog/fmt/fmt.h>

#include "tests/campaign/with_campaign.hpp"
#include "tests/tuning/simulated_backend.hpp"
#include "tuning/formats/journal.hpp"

namespace launchfit::test {
namespace {

class SameSearch : public WithCampaign {
 protected:
  /// Each `delay` tried, and then the winner's.
  std::vector<int> delays_in(const std::string& journal) {
    const detail::JournalRun last = detail::read_journal(folder / journal).back();
    std::vector<int> delays;
    delays.reserve(last.results.size() + 1);
    for (const detail::TrialRecord& trial : last.results)
      delays.push_back(trial.parameters.get("delay"));
    delays.push_back(last.verdict.value_or(detail::TrialRecord{}).parameters.get("delay"));
    return delays;
  }
};

TEST_F(SameSearch, OnRecordedResults) {
  // They are recorded in the order of the problem's space.
  edit("[30, 10, 20]", "'list(range(1, 201))'");
  json results = json::array();
  for (int delay = 1; delay <= 200; ++delay) {
    results.push_back(
        {{"configuration", {{"delay", delay}}},
         {"invalidity", delay % 9 == 0 ? "compile" : "correct"},
         {"times", {{"runtimes", json::array({1 + std::abs(delay - 130.3) + delay % 7})}}}});
  }
  const History recorded = read_history(folder.write("r.json", json{{"results", results}}.dump()));
  const auto delays_of = [](const Replay& replayed) {
    std::vector<int> delays;
    for (const Observation& result : replayed.asked)
      delays.push_back(result.parameters.get("delay"));
    const auto time_of = [](const Observation& result) {
      return result.time_us.value_or(HUGE_VAL);
    };
    delays.push_back(std::ranges::min(replayed.asked, {}, time_of).parameters.get("delay"));
    return delays;
  };
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const std::string number = std::to_string(seed);
    SearchOptions search{.seed = seed, .stop = {.trials = 16}};
    const Replay called = replay(recorded, search);
    const json commanded =
        run_for_json({"replay", "r.json", "--budget", "16", "--first-seed", number});
    EXPECT_EQ(commanded["best"]["parameters"]["delay"], delays_of(called).back());
    EXPECT_EQ(commanded["mean_fraction"], called.fraction);

    // A campaign starts with the problem's default configuration, which a recording lacks.
    search.ranking = {recorded.front().parameters};
    plan(fmt::format("problem: p.yaml\nbudget: 16\nreplay: r.json\nseed: {0}\nfolder: {0}", seed));
    run_here();
    EXPECT_EQ(delays_in(number + "/rehearsal/tasks/1001.journal"),
              delays_of(replay(recorded, search)));
  }
}

class SimulatedTuner : public WithSimulatedBackend {
 public:
  void tune_delays(const fs::path& journal) {
    problem.space = Space{}.add("mood", {0}).add_range("delay", 10, 200, 10);
    costs([](const Parameters& parameters) { return parameters.get("delay"); });
    tuning = {.search = {.searcher = random_search, .seed = 5, .stop = {.trials = 6}},
              .use_environment = false,
              .journal = journal};
    run();
  }

 private:
  void TestBody() override {}
};

TEST_F(SameSearch, InProcessInWorkersAndInACampaign) {
  SimulatedTuner{}.tune_delays(folder / "called.journal");
  const std::vector<int> called = delays_in("called.journal");
  edit("[30, 10, 20]", "'list(range(10, 201, 10))'");
  run_for_json(tune_with({"--search", "random", "--seed", "5", "--budget", "6", "--jobs", "1"}));
  EXPECT_EQ(delays_in("p.journal"), called);

  // A task compiles on every core, so its results come in any order.
  plan("problem: p.yaml\nbudget: 6\nsearch: random\nseed: 5");
  run_here();
  const std::vector<int> planned = delays_in("c.campaign/tasks/1001.journal");
  EXPECT_THAT(planned, ::testing::UnorderedElementsAreArray(called));
  EXPECT_EQ(planned.back(), called.back());
}

}  // namespace
}  // namespace launchfit::test
