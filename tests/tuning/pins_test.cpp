#include <set>

#include "tests/support/process.hpp"
#include "tests/tuning/simulated_backend.hpp"

namespace launchfit::test {
namespace {

class Pins : public WithSimulatedBackend {
 protected:
  Pins() {
    problem.space = Space{}
                        .add("way", {"1d", "kstep"})
                        .add("chunk", {128, 256}, {"way", {"1d"}})
                        .add("elements", {1, 2}, {"way", {"kstep"}});
    costs([](const Parameters& /*parameters*/) { return 1000; });
    tuning.use_environment = true;
  }

  std::set<std::string> tried(const std::string& variable = "") {
    const Variable pins{"LAUNCHFIT_TUNE_PINS", variable};
    std::set<std::string> texts;
    for (const Trial& trial : run().trials) texts.insert(trial.variant.parameters.text());
    return texts;
  }
};

TEST_F(Pins, AFormulationLeavesItsGeometryToBeSwept) {
  tuning.pins = {{"way", "kstep"}};
  EXPECT_THAT(tried(), ElementsAre("way=kstep,elements=1", "way=kstep,elements=2"));
  EXPECT_THAT(tried(" tool:way = 1d , Other:size=3,Tool[1]:size=3,"),
              ElementsAre("way=1d,chunk=128", "way=1d,chunk=256"));
}

TEST_F(Pins, AGeometryAloneNarrowsItsOwnFormulation) {
  EXPECT_THAT(tried("Tool[0]:chunk=256"),
              ElementsAre("way=1d,chunk=256", "way=kstep,elements=1", "way=kstep,elements=2"));
}

TEST_F(Pins, PinningEverythingTimesNothing) {
  tuning.pins = {{"way", "kstep"}, {"elements", 2}};
  const TuningResult result = run();
  EXPECT_EQ(result.best().variant.parameters.text(), "way=kstep,elements=2");
  EXPECT_EQ(result.stop_reason, StopReason::Pinned);
  EXPECT_FALSE(result.best().time_us);
  EXPECT_EQ(serve().launch.origin, Origin::Pinned);
  EXPECT_EQ(calls, 0);
}

TEST_F(Pins, ValuesOfEveryTypeCanBeSpelt) {
  problem.space = Space{}
                      .add("fast", {false, true})
                      .add("ratio", {0.5, 1e-3})
                      .add("mode", {"on", "7"})
                      .add_range("n", -5, 2'000'000'000, 5);
  EXPECT_THAT(tried("fast=True,ratio=1e-3,mode=7,n=1000000"),
              ElementsAre("fast=true,ratio=0.001,mode=7,n=1000000"));
}

TEST_F(Pins, ABadOneIsAnError) {
  const auto fault = [&](const char* text) { return thrown<Error>([&] { return tried(text); }); };
  EXPECT_THAT(fault("way=KSTEP"), says("LAUNCHFIT_TUNE_PINS", "KSTEP", "choose from 1d, kstep"));
  EXPECT_THAT(fault("elements=0"), says("choose from 1, 2"));
  EXPECT_THAT(fault("chunks=128"), says("\"chunks\"", "nearest is \"chunk\"", "TOOL:"));
  EXPECT_THAT(fault("kstep"), says("NAME=VALUE"));
  EXPECT_THAT(fault("way=1d,way=kstep"), says("pinned twice"));
  EXPECT_THAT(fault("way=1d,elements=2"), says("\"elements\" does not exist where \"way\" is 1d"));
  problem.space.require("small chunks", {"chunk"}, [](int chunk) { return chunk < 200; });
  EXPECT_THAT(fault("way=1d,chunk=256"),
              says("under the pins chunk=256,way=1d", "\"small chunks\""));
  tuning.pins = {{"chunk", 100}};
  EXPECT_THAT(thrown<ArgumentError>([&] { return run(); }), says("chunk", "128, 256"));
  EXPECT_EQ(calls, 0);
}

}  // namespace
}  // namespace launchfit::test
