// Starting from a ranking, and choosing with no timing.

#include "tests/tuning/simulated_backend.hpp"
#include "tuning/src/task.hpp"

namespace launchfit::test {
namespace {

class Predicting : public WithSimulatedBackend {
 protected:
  Variant predicted_for(const ProblemSize& size) {
    problem.size = size;
    calls = 0;
    const Variant variant = detail::serve_or_predict_in(backends, service(), problem, tuning, {});
    EXPECT_EQ(calls, 0);
    return variant;
  }

  void let_win(int block, const ProblemSize& size) {
    problem.size = size;
    costs([=](const Parameters& p) { return p.get("block") == block ? 100 : 200; });
    run();
  }

  static std::pair<int, Origin> gist(const Variant& variant) {
    return {variant.parameters.get("block"), variant.launch.origin};
  }
};

TEST_F(Predicting, EverySearcherStartsWithTheRanking) {
  tuning.search.ranking = {{{"block", 7}}, {{"block", 512}}, {{"block", 64}}, {{"block", 512}}};
  for (const MakeSearcher& searcher :
       {MakeSearcher{model_search}, {random_search}, {exhaustive_search}}) {
    tuning.search.searcher = searcher;
    for (const std::size_t trials : {2U, 10U}) {
      tuning.search.stop.trials = trials;
      std::vector<int> prepared;
      problem.prepare = [&](const std::vector<Parameters>& group) {
        for (const Parameters& parameters : group) prepared.push_back(parameters.get("block"));
      };
      costs([&](const Parameters& p) {
        EXPECT_THAT(prepared, testing::Contains(p.get("block")));
        return 1000 + std::abs(p.get("block") - 128);
      });
      const TuningResult result = run();
      ASSERT_EQ(result.trials.size(), std::min<std::size_t>(trials, 4));
      EXPECT_EQ(prepared.size(), result.trials.size());
      EXPECT_EQ(result.trials[0].variant.parameters.text(), "block=512");
      EXPECT_EQ(result.trials[1].variant.parameters.text(), "block=64");
    }
  }
}

TEST_F(Predicting, WithNothingTunedItGivesTheFirstLegalChoice) {
  EXPECT_EQ(gist(predicted_for(100)), std::pair(256, Origin::Trial));
  tuning.search.ranking = {{{"block", 512}}, {{"block", 64}}};
  EXPECT_EQ(gist(predicted_for(100)), std::pair(512, Origin::Trial));
  problem.geometry = [](const Parameters& p) { return Geometry{{4 * p.get("block")}}; };
  EXPECT_EQ(gist(predicted_for(100)), std::pair(64, Origin::Trial));
  tuning.pins = {{"block", 128}};
  EXPECT_EQ(gist(predicted_for(100)), std::pair(128, Origin::Pinned));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Predicting, NeighboursOutvoteAnOddWinnerButNotItsOwnSize) {
  for (const int size : {80, 90, 120}) let_win(128, size);
  let_win(512, 105);
  EXPECT_EQ(gist(predicted_for(100)), std::pair(128, Origin::Borrowed));
  EXPECT_EQ(gist(predicted_for(105)), std::pair(512, Origin::Tuned));
  EXPECT_EQ(gist(predicted_for(240)), std::pair(256, Origin::Trial));
  problem.version = "2";
  EXPECT_EQ(gist(predicted_for(100)), std::pair(256, Origin::Trial));
  EXPECT_THAT(log, IsEmpty());
  EXPECT_EQ(gist(predicted_for(105)), std::pair(256, Origin::Trial));
  EXPECT_THAT(log, ElementsAre(says("stale", "tune it again")));
}

TEST_F(Predicting, AWiderSpaceKeepsItsResultsUnderTheirFingerprint) {
  let_win(512, 100);
  const std::string stored = detail::fingerprint_of(problem);
  problem.space = Space{}.add("block", {256, 32, 64, 128, 512});
  EXPECT_EQ(gist(predicted_for(100)), std::pair(256, Origin::Trial));
  problem.fingerprint = stored;
  EXPECT_EQ(gist(predicted_for(100)), std::pair(512, Origin::Tuned));
  let_win(32, 1000);
  problem.space = Space{}.add("block", {256, 32, 64, 96, 128, 512});
  EXPECT_EQ(gist(predicted_for(1000)), std::pair(32, Origin::Tuned));
}

TEST_F(Predicting, AnInterruptedSearchIsBetterThanNone) {
  tuning.search.ranking = {{{"block", 512}}};
  tuning.search.stop.interrupted = [this] { return backends.timed_batches > 3; };
  let_win(512, 100);
  tuning.search.ranking.clear();
  EXPECT_EQ(gist(predicted_for(100)), std::pair(512, Origin::Tuned));
}

TEST_F(Predicting, AnAlgorithmGainsNothingByHavingFewerParameters) {
  problem.space = Space{}.add("way", {"a", "b"}).add("width", {64, 1}, OnlyIf{"way", {"a"}});
  problem.size = 100;
  costs([](const Parameters& p) { return p.text() == "way=a,width=64" ? 100 : 200; });
  run();
  tuning.search.ranking = {{{"way", "b"}}, {{"way", "a"}, {"width", 1}}};
  EXPECT_EQ(predicted_for(101).parameters.text(), "way=a,width=1");
}

TEST_F(Predicting, ARankingLimitsWhatNeighboursCanChoose) {
  let_win(512, 100);
  tuning.search.ranking = {{{"block", 64}}, {{"block", 128}}};
  EXPECT_EQ(gist(predicted_for(101)), std::pair(128, Origin::Borrowed));
  EXPECT_EQ(gist(predicted_for(100)), std::pair(512, Origin::Tuned));
  tuning.search.ranking = {{{"block", 7}}};
  EXPECT_EQ(gist(predicted_for(101)), std::pair(512, Origin::Borrowed));
}

TEST_F(Predicting, AWinnerThatDoesNotFitGivesWayToTheMostAlike) {
  problem.space.require("no more than the size", {"block"},
                        [this](int block) { return block <= problem.size.x; });
  let_win(512, 600);
  EXPECT_EQ(gist(predicted_for(400)), std::pair(256, Origin::Borrowed));
  problem.geometry = [](const Parameters& p) { return Geometry{{8 * p.get("block")}}; };
  EXPECT_EQ(gist(predicted_for(400)), std::pair(128, Origin::Borrowed));
}

}  // namespace
}  // namespace launchfit::test
