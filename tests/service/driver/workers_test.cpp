// Worker processes for a host that is not the command. Each test runs in a child.

#include <launchfit/service.hpp>
#include <launchfit/source_kernel.hpp>
#include "tests/tune/with_tuning.hpp"
#include "tuning/evaluate/workers/source_tuning.hpp"

namespace launchfit::test {
namespace {

class Workers : public WithTuning {
 protected:
  void as_a_host(const std::function<void()>& body) {
    const auto host = [&] {
      fs::current_path(folder.path());
      const Variable cache{"LAUNCHFIT_CACHE_DIR", "cache"};
      const Variable log{"STAND_IN_LOG", "loaded"};
      const Variable driver{"LD_LIBRARY_PATH", LAUNCHFIT_STAND_IN_FOLDER};
      body();
    };
    EXPECT_EQ(in_child(host), 0);
  }
};

TEST_F(Workers, KeepAHostAliveThroughCrashesAndHangsAndItsJournalServesTheCommand) {
  add_moods("0, 1, 2, 3, 4");
  as_a_host([] {
    const Service service{{}};
    const SourceKernel source{"p.yaml"};
    const TuningResult result =
        source.tune(service, {}, {.journal = "p.journal", .deadline = std::chrono::seconds{1}});
    std::multiset<std::string> statuses;
    for (const Trial& trial : result.trials) statuses.insert(to_string(trial.status));
    EXPECT_EQ(std::pair(statuses.count("failed"), statuses.count("wrong")), std::pair(3UL, 1UL));
    EXPECT_TRUE(result.checked);
    EXPECT_EQ(result.best().variant.parameters.text(), "mood=0,delay=10");
    EXPECT_EQ(result.best().variant.launch.grid_x, 8);
    const CompiledVariant served = source.variant_for(service);
    EXPECT_EQ(served.variant().parameters, result.best().variant.parameters);
    EXPECT_EQ(served.variant().launch.origin, Origin::Tuned);
  });
  EXPECT_THAT(contents(folder / "sizes.json"), says("\"delay\": 10"));
  EXPECT_EQ(run_for_json(tune_with({"--deadline", "1"}))["resumed"], 7);
}

TEST_F(Workers, InterruptingARunThatHadFinishedLeavesItsWinnerFinished) {
  ASSERT_EQ(run(tune_with({})).status, 0);
  const std::string finished = contents(folder / "sizes.json");
  as_a_host([] {
    struct Interrupter : detail::Observer {
      void on_start(const Goal& /*goal*/) override { has_started = true; }
      bool has_started = false;
    } user;
    const detail::Workload workload{"p.yaml"};
    const detail::SourceTuning tuning =
        tune_in_workers(workload,
                        {.search = {.stop = {.interrupted = [&] { return user.has_started; }}},
                         .journal = "p.journal"},
                        user);
    EXPECT_TRUE(tuning.engine->was_interrupted());
    save_winner(tuning, workload, "sizes.json");
  });
  EXPECT_EQ(contents(folder / "sizes.json"), finished);
}

TEST_F(Workers, MistakesAreNamedAndSaveNothing) {
  as_a_host([this] {
    const Service service{{}};
    const SourceKernel source{"p.yaml"};
    EXPECT_THAT(thrown<Error>([&] { source.tune(service, {}, {.worker = "none/worker"}); }),
                says("none/worker cannot be run", "install it"));
    EXPECT_THAT(thrown<ArgumentError>(
                    [&] { source.tune(service, {}, {.deadline = std::chrono::seconds{0}}); }),
                says("deadline"));
    edit("2 * input", "3 * input", "moody.cu");
    EXPECT_THAT(thrown<InputError>([&] { source.tune(service); }), says("p.yaml", "has changed"));
  });
  EXPECT_FALSE(fs::exists(folder / "sizes.json"));
}

TEST_F(Workers, OneOfAnotherReleaseRefusesToWork) {
  const fs::path worker = fs::path{LAUNCHFIT_COMMAND}.replace_filename("launchfit-worker");
  const Outcome outcome = run_program(folder, {worker, "compile", "1", "0"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says("same Launchfit release"));
}

TEST_F(Workers, ASecondGpuGoesOnWhileTheFirstHangs) {
  edit("mood: [0]\n  delay: [30, 10, 20]", "delay: [30, 10, 20]\n  mood: [0]");
  add_moods("0, 2");
  as_a_host([] {
    // The second configuration never ends, so only another GPU can measure the last two.
    struct Counter : detail::Observer {
      void on_trial(const detail::TrialRecord& /*trial*/, bool /*is_in_final*/) override {
        ++trials;
      }
      int trials = 0;
    } counter;
    const detail::Workload workload{"p.yaml"};
    detail::TuningPlan plan{
        .search = {.searcher = exhaustive_search,
                   .stop = {.interrupted = [&] { return counter.trials == 3; }}},
        .devices = {0, 0},
        .deadlines = {.launch_s = 20}};
    const detail::SourceTuning tuning = tune_in_workers(workload, plan, counter);
    EXPECT_EQ(tuning.engine->results().count(detail::TrialOutcome::Measured), 3U);
    EXPECT_EQ(tuning.winners.at(0).parameters.text(), "delay=10,mood=0");

    plan.search.stop = {};
    plan.devices = {0, 1};
    EXPECT_THAT(thrown<InputError>([&] { return tune_in_workers(workload, plan, counter); }),
                says("Fake 0", "Fake 1", "one model"));
  });
}

}  // namespace
}  // namespace launchfit::test
