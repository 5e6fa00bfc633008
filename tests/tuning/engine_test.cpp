// The engine's objective, and its journal as C++ callers use it.

#include <set>

#include "tests/tuning/simulated_backend.hpp"
#include "tuning/engine/engine.hpp"
#include "tuning/src/task.hpp"

namespace launchfit::test {
namespace {

/// Measures time, which is least at an `x` of 1, and energy, which is least at 4.
class TwoMeasurements final : public detail::IEvaluator {
 public:
  [[nodiscard]] std::size_t capacity() const override { return 2; }
  void submit(const std::vector<Parameters>& group, detail::Engine& engine) override {
    std::vector<Parameters> raced = group;
    if (const auto* leader = engine.results().leader())
      raced.insert(raced.begin(), leader->parameters);
    engine.record_race(measure(raced));
  }
  void submit_final(const std::vector<Parameters>& finalists, detail::Engine& engine) override {
    engine.record_final(measure(finalists));
  }

  int races = 0;

 private:
  std::vector<detail::TrialRecord> measure(const std::vector<Parameters>& configurations) {
    ++races;
    std::vector<detail::TrialRecord> trials;
    for (const Parameters& parameters : configurations) {
      const auto x = parameters.get<double>("x");
      auto& measurements = trials.emplace_back(detail::TrialRecord{parameters}).measurements;
      measurements["time_us"].samples = {x, x, 9 * x};
      measurements["energy_j"].samples.assign(3, 1 + std::abs(x - 4));
    }
    return trials;
  }
};

TEST(Engine, RanksByAnyMeasurementAndItsJournalKeepsThemAll) {
  const Folder folder;
  detail::Observer silent;
  for (const bool is_resumed : {false, true}) {
    TwoMeasurements evaluator;
    detail::Engine engine{{.space = Space{}.add_range("x", 1, 6),
                           .first = Parameters{{"x", 1}},
                           .search = {.searcher = exhaustive_search},
                           .objective = "energy_j",
                           .journal = folder / "journal"},
                          silent};
    engine.run(evaluator);
    const detail::TrialRecord best = engine.best().value_or(detail::TrialRecord{});
    EXPECT_EQ(best.parameters.text(), "x=4");
    EXPECT_EQ(std::pair(best.time_us(), best.measurement("energy_j").value), std::pair(4.0, 1.0));
    EXPECT_THAT(best.measurement("energy_j").samples, ElementsAre(1, 1, 1));
    EXPECT_EQ(evaluator.races, is_resumed ? 0 : 5);
  }
}

class Journaling : public WithSimulatedBackend {
 protected:
  Journaling() {
    problem.space = Space{}.add_range("x", 1, 40);
    problem.geometry = [](const Parameters& p) {
      return Geometry{.block = {32 * (1 + p.get("x") % 4)}};
    };
    problem.size = 1000;
    tuning.search = {.searcher = exhaustive_search, .stop = {.trials = 20}};
    tuning.journal = folder / "journal";
    costs([this](const Parameters& parameters) {
      const int x = parameters.get("x");
      launched.insert(x);
      if (x == broken) throw std::runtime_error("it is broken");
      return 1000.0 * (1 + std::abs(x - 17));
    });
  }

  TuningResult run_again() {
    launched.clear();
    return run();
  }

  std::set<int> launched;
  int broken = 3;
};

TEST_F(Journaling, ALargerBudgetMeasuresOnlyWhatIsNewBesidesTheLeaderAndTheDefault) {
  run();
  tuning.search.stop.trials = 23;
  const TuningResult result = run_again();
  EXPECT_THAT(launched, ElementsAre(1, 17, 21, 22, 23));
  ASSERT_EQ(result.trials.size(), 23U);
  EXPECT_EQ(result.best().variant.parameters.text(), "x=17");
  EXPECT_EQ(std::pair(result.trials[2].status, result.trials[2].message),
            std::pair(TrialStatus::Failed, std::string{"it is broken"}));
  EXPECT_EQ(result.trials[5].time_us, 12'000);
  EXPECT_EQ(result.trials[18].status, TrialStatus::Dropped);
  EXPECT_EQ(result.trials[5].variant.launch, linear(11, 96));
}

TEST_F(Journaling, AnEarlierWinnerThatHasSinceBrokenLoses) {
  run();
  broken = 17;
  EXPECT_EQ(run_again().best().variant.parameters.text(), "x=16");
}

TEST_F(Journaling, WithNoTimeLeftTheEarlierFinalsWinnerStandsIfItIsStillRight) {
  problem.space = Space{}.add_range("x", 1, 3);
  // The second is lucky in the search, and the final finds that out.
  costs([this](const Parameters& parameters) {
    const int x = parameters.get("x");
    const bool is_in_final = calls > 34;
    launched.insert(x);
    if (x == broken) throw std::runtime_error("it is broken");
    return std::array{2000.0, is_in_final ? 1120.0 : 900.0, 1000.0}.at(
        static_cast<std::size_t>(x - 1));
  });
  broken = 0;
  ASSERT_EQ(run().best().variant.parameters.text(), "x=3");
  tuning.search.stop = {.time = std::chrono::duration<double>{1e-7}};
  EXPECT_EQ(run_again().best().variant.parameters.text(), "x=3");
  EXPECT_THAT(launched, ElementsAre(3));
  broken = 3;
  EXPECT_EQ(run_again().best().variant.parameters.text(), "x=2");
  EXPECT_THAT(launched, ElementsAre(2, 3));
}

TEST_F(Journaling, ResultsOfAnotherVersionSizeOrTimingAreNotUsed) {
  run();
  const std::array<std::function<void()>, 3> changes{[this] { problem.version = "2"; },
                                                     [this] { problem.size = 2000; },
                                                     [this] { tuning.timing.flush_l2 = true; }};
  for (const auto& change : changes) {
    change();
    log.clear();
    run_again();
    EXPECT_EQ(launched.size(), 20U);
    EXPECT_THAT(log, ::testing::Contains(says("journal", "are not used")));
  }
}

TEST_F(Journaling, UnderItsFingerprintAChangedSpaceGoesOnWithWhatIsLeftOfIt) {
  problem.space = Space{}.add("x", {9, 1, 5, 7});
  costs([this](const Parameters& parameters) {
    launched.insert(parameters.get("x"));
    return 1000.0 * parameters.get("x");
  });
  ASSERT_EQ(run().best().variant.parameters.text(), "x=1");
  problem.fingerprint = detail::fingerprint_of(problem);
  problem.space = Space{}.add("x", {9, 5, 7, 3});
  EXPECT_EQ(run_again().best().variant.parameters.text(), "x=3");
  EXPECT_THAT(launched, ElementsAre(3, 5, 9));
}

TEST_F(Journaling, AnotherFileIsRefusedBeforeAnyLaunchAndLeftAlone) {
  tuning.journal = folder.write("notes.txt", "mine");
  EXPECT_THAT(thrown<InputError>([&] { return run(); }),
              says("notes.txt", "not a Launchfit journal"));
  EXPECT_THAT(launched, IsEmpty());
  EXPECT_EQ(contents(tuning.journal), "mine");
}

}  // namespace
}  // namespace launchfit::test
