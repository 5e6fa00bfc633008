#include <unistd.h>

#include "campaign/in_process_task.hpp"
#include "service/variants/store.hpp"
#include "tests/support/process.hpp"
#include "tests/tuning/simulated_backend.hpp"

namespace launchfit::test {
namespace {

/// How a family's task tunes. The time is least at an `x` of 17.
class InProcessTask : public WithSimulatedBackend {
 protected:
  InProcessTask() {
    problem.space = Space{}.add_range("x", 1, 40);
    tuning.search = {
        .searcher = exhaustive_search, .stop = {.trials = 30}, .ranking = {{{"x", 35}}}};
    costs([this](const Parameters& parameters) {
      const int x = parameters.get("x");
      launched.insert(x);
      if (x == fatal) throw detail::DeviceLost("an illegal access");
      if (x == endless) ::pause();
      return 1000.0 * (1 + std::abs(x - 17));
    });
  }

  detail::TaskResult go() {
    launched.clear();
    const detail::PlannedTask task;
    detail::Observer silent;
    const auto give_up = [this](const detail::TaskResult& result) {
      folder.write("fault", result.fault);
      ::_exit(3);
    };
    return detail::run_in_process(problem, tuning, deadlines,
                                  {task, silent, folder / "journal", {}, 0, give_up},
                                  {backends, detail::store_of(service()).target({}), silent});
  }

  std::set<int> launched;
  int fatal = 0;
  int endless = 0;
  detail::Deadlines deadlines{100, 100};
};

TEST_F(InProcessTask, ResumesWithinItsBudgetAndItsWinnerIsServed) {
  tuning.search.stop.interrupted = [this] { return launched.contains(22); };
  const detail::TaskResult first = go();
  EXPECT_TRUE(first.was_interrupted && !first.winner);
  tuning.search.stop.interrupted = {};
  const detail::TaskResult second = go();
  EXPECT_EQ(second.resumed, first.configurations);
  EXPECT_EQ(second.configurations, 30U);
  EXPECT_THAT(launched,
              ::testing::AllOf(::testing::IsSupersetOf({17, 29, 35}), Not(::testing::Contains(5))));

  const detail::Winner winner = second.winner.value_or(detail::Winner{});
  EXPECT_FLOAT_EQ(winner.variant.gain, 19);
  restart();
  input({{.device = winner.device, .tool = winner.tool, .variants = {winner.variant}}});
  const Variant served = detail::serve_or_predict_in(backends, service(), problem, tuning, {});
  EXPECT_EQ(served.parameters.text(), "x=17");
  EXPECT_EQ(served.launch.origin, Origin::Tuned);
}

TEST_F(InProcessTask, TheEarlierLeaderWinsWhenTheTimeIsSpent) {
  go();
  tuning.search.stop = {.time = std::chrono::duration<double>{1e-7}};
  const detail::TunedVariant winner = go().winner.value_or(detail::Winner{}).variant;
  EXPECT_EQ(winner.parameters.text(), "x=17");
  EXPECT_FLOAT_EQ(winner.gain, 19);
}

TEST_F(InProcessTask, GoesOnWithoutAConfigurationThatLostTheGpu) {
  for (const int culprit : {35, 7}) {
    fs::remove(folder / "journal");
    fatal = culprit;
    const detail::TaskResult first = go();
    EXPECT_FALSE(first.winner);
    EXPECT_THAT(first.fault, says("submit again"));
    EXPECT_EQ(go().winner.value_or(detail::Winner{}).variant.parameters.text(), "x=17");
    EXPECT_FALSE(launched.contains(culprit));
  }
}

TEST_F(InProcessTask, GoesOnWithoutAConfigurationThatHungUntilTheDeadlineIsLonger) {
  deadlines.launch_s = 1;
  endless = 7;
  EXPECT_EQ(in_child([this] { go(); }), 3);
  EXPECT_THAT(contents(folder / "fault"), says("x=7 timed out", "after 1 s", "submit again"));
  endless = 0;
  EXPECT_EQ(go().winner.value_or(detail::Winner{}).variant.parameters.text(), "x=17");
  EXPECT_FALSE(launched.contains(7));
  deadlines.launch_s = 100;
  go();
  EXPECT_TRUE(launched.contains(7));
}

TEST_F(InProcessTask, GivesUpOnACompileThatNeverEnds) {
  deadlines.compile_s = 0.1;
  problem.prepare = [](const std::vector<Parameters>& /*group*/) { ::pause(); };
  EXPECT_EQ(in_child([this] { go(); }), 3);
  EXPECT_THAT(contents(folder / "fault"),
              says("still compiling after 0.1 s", "raise compile_deadline"));
}

}  // namespace
}  // namespace launchfit::test
