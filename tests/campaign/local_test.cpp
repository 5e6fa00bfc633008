#include <csignal>

#include "tests/campaign/with_campaign.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using ::testing::Each;
using CampaignHere = WithCampaign;

TEST_F(CampaignHere, EachGpuWorksAndGetsAProfileOfItsOwn) {
  plan("problem: p.yaml\nsizes: [100, 200]\ncandidates_per_task: 2\nbudget: {fraction: 1}");
  EXPECT_THAT(run_here(), ElementsAre("100.1of2", "100.2of2", "200.1of2", "200.2of2"));
  EXPECT_THAT(each(step("status")["tasks"], "device"),
              ElementsAre("Fake 0", "Fake 0", "Fake 1", "Fake 1"));
  EXPECT_THAT(each(step("status")["tasks"], "configurations"), Each("2"));
  EXPECT_THAT(run_here(), IsEmpty());

  const json results = step("collect")["results"];
  EXPECT_THAT(each(results, "whole"), ElementsAre("true", "true"));
  EXPECT_NEAR(results[1]["rate"].get<double>(), 200 / 10e3, 1e-6);
  const json served = run_for_json({"lookup", "--profile", "profiles/fake_1.json", "--device",
                                    "Fake 1", "--tool", "twice", "--size", "200"});
  EXPECT_EQ(served["parameters"]["delay"], 10);
  EXPECT_EQ(served["origin"], "tuned");
  EXPECT_THAT(contents(folder / "profiles/fake_0.json"),
              ::testing::AllOf(says("[100, 1, 1]", "\"gain\": 3,"), Not(says("200, 1"))));
  EXPECT_THAT(each(step("collect")["results"], "action"), Each("unchanged"));
}

TEST_F(CampaignHere, AFailureHasItsReasonAndOnlyItRunsAgain) {
  edit("block: 128", "block: 128 if count < 150 else 2048");
  edit("count: 1001", "count: 1");
  plan("problem: p.yaml\nsizes: [100, 200]");
  run_here(1);
  const json failed = step("status")["tasks"][1];
  EXPECT_EQ(failed["state"], "failed");
  EXPECT_THAT(failed["reason"].get<std::string>(), says("no configuration is right", "2048"));
  EXPECT_THAT(contents(failed["log"].get<std::string>()), says("could not be launched"));
  EXPECT_THAT(each(step("collect", {}, 1)["incomplete"], "task"), ElementsAre("200"));
  EXPECT_THAT(step("submit", {"--local"})["tasks"], ElementsAre("200"));
}

TEST_F(CampaignHere, ALargerBudgetGoesOnFromTheJournal) {
  plan("problem: p.yaml\nbudget: 2");
  run_here();
  step("collect");
  EXPECT_THAT(each(plan("problem: p.yaml\nbudget: 3"), "done"), ElementsAre("false"));
  EXPECT_THAT(states(), ElementsAre("planned"));
  run_here();
  const json task = step("status")["tasks"][0];
  EXPECT_EQ(task["resumed"], 2);
  EXPECT_EQ(task["configurations"], 3);
}

TEST_F(CampaignHere, OnlyNamingAnotherGpuUndoesTasks) {
  plan("problem: p.yaml");
  run_here();
  for (const char* gpu : {"gpu: fake 0", "gpu: fake 0", ""})
    EXPECT_THAT(each(plan(std::string{"problem: p.yaml\n"} + gpu), "done"), ElementsAre("true"));
  EXPECT_THAT(each(plan("problem: p.yaml\ngpu: Fake 1"), "done"), ElementsAre("false"));
}

TEST_F(CampaignHere, AnEntryMakesWayOnlyWhileItCannotBeServed) {
  const auto tune_and_collect = [&](const std::function<void()>& meanwhile) {
    step("plan");
    EXPECT_THAT(run_here(), ElementsAre("1001"));
    meanwhile();
    step("collect");
    return detail::read_profile(folder / "s.json").at(0).variants.at(0).parameters.get("delay");
  };
  folder.write(file, "problem: p.yaml\nprofile: s.json");
  EXPECT_EQ(tune_and_collect([] {}), 10);
  edit("2 * input", "2.0F * input", "moody.cu");
  edit("[30, 10, 20]", "[30, 20]");
  EXPECT_EQ(tune_and_collect([&] { edit("2.0F * input", "2 * input", "moody.cu"); }), 10)
      << "the edit was undone";
  folder.write(file, "problem: p.yaml\nprofile: s.json\nfolder: second\ngpu: Fake 0");
  EXPECT_EQ(tune_and_collect([] {}), 20) << "10 has left the space";
}

TEST_F(CampaignHere, TasksStartWarmAndARehearsalStaysApart) {
  record_delays();
  plan("problem: p.yaml\nsizes: [100, 200]\nbudget: 40\nreplay: r.json");
  run_here();
  EXPECT_THAT(step("status")["tasks"][1]["warm_from"], ElementsAre("100"));
  std::istringstream journal{contents(folder / "c.campaign/rehearsal/tasks/200.journal")};
  std::string line;
  for (int i = 0; i < 3; ++i) std::getline(journal, line);
  EXPECT_EQ(json::parse(line)["parameters"]["delay"], 17) << "the first choice after the default";

  const json result = step("collect")["results"][0];
  EXPECT_EQ(result["device"], "Replay of r.json");
  EXPECT_EQ(result["time_us"], 1000);
  EXPECT_THAT(contents(result["profile"].get<std::string>()),
              ::testing::AllOf(says("\"origin\": \"file\""), Not(says("\"tuned\""))));
  EXPECT_FALSE(fs::exists(folder / "profiles"));
  plan("problem: p.yaml\nsizes: [100, 200]\nbudget: 40");
  EXPECT_THAT(states(), Each("planned"));
}

TEST_F(CampaignHere, ARunnerThatIsStoppedOrKilledLeavesTasksToResume) {
  record_delays();
  plan("problem: p.yaml\nsizes: [100, 200]\nreplay: r.json\nreplay_seconds: 1000");
  std::size_t tried = 0;
  for (const auto& [signal, reason] :
       {std::pair{SIGINT, "was interrupted"}, {SIGKILL, "was killed"}}) {
    const pid_t runner = start_child([&] {
      fs::current_path(folder.path());
      ::execl(LAUNCHFIT_COMMAND, "launchfit", "campaign", "submit", "c.yaml", "--local", "--yes",
              nullptr);
    });
    ++tried;
    ASSERT_TRUE(eventually([&] { return step("status")["tasks"][0]["configurations"] == tried; }));
    EXPECT_THAT(states(), ElementsAre("running", "queued"));
    EXPECT_THAT(run_here(), IsEmpty());
    ::kill(runner, signal);
    EXPECT_NE(wait_for(runner), 0);
    EXPECT_THAT(states(), ElementsAre("failed", "planned"));
    EXPECT_EQ(step("status")["tasks"][0]["reason"], reason);
  }
  plan("problem: p.yaml\nsizes: [100, 200]\nreplay: r.json");
  run_here();
  EXPECT_EQ(step("status")["tasks"][0]["resumed"], 2);
}

TEST_F(CampaignHere, CollectNeverPutsASlowerEntryInAFasterOnesPlace) {
  plan("problem: p.yaml\nprofile: s.json");
  run_here();
  step("collect");
  const detail::Profile collected = detail::read_profile(folder / "s.json");
  const auto action_on = [&](double time_us,
                             const std::function<void(detail::TunedVariant&)>& change) {
    detail::Profile stored = collected;
    detail::TunedVariant& variant = stored[0].variants[0];
    variant.parameters.set("delay", 20);
    variant.time_us = time_us;
    change(variant);
    write("s.json", stored);
    const std::string action = step("collect")["results"][0]["action"];
    const int delay =
        detail::read_profile(folder / "s.json").at(0).variants.at(0).parameters.get("delay");
    EXPECT_EQ(delay, action == "replaced" ? 10 : 20) << action;
    return action;
  };
  EXPECT_EQ(action_on(11, [](auto&) {}), "replaced");
  EXPECT_THAT(action_on(9, [](auto&) {}), says("faster"));
  EXPECT_THAT(action_on(9, [](auto& v) { v.cut_short = "interrupted"; }), says("faster"));
  EXPECT_THAT(contents(folder / "s.json"), Not(says("cut_short")));
  EXPECT_THAT(action_on(9, [](auto& v) { v.origin = Origin::File; }), says("faster"));
  EXPECT_THAT(action_on(9, [](auto& v) { v.fingerprint += "other arguments"; }), says("faster"));
  EXPECT_THAT(action_on(11, [](auto& v) { v.origin = Origin::Pinned; }), says("pinned"));

  const auto rebuild = [](detail::TunedVariant& variant) { variant.fingerprint = "another-build"; };
  EXPECT_THAT(action_on(11, rebuild), says("another build"));
  step("plan");
  EXPECT_EQ(action_on(9, rebuild), "replaced") << "the plan has found that it is not served";
  EXPECT_THAT(each(step("plan")["tasks"], "skipped"), ElementsAre("true"));
}

TEST_F(CampaignHere, AnUnfinishedSizeIsCollectedButNotSkipped) {
  record_delays();
  plan("problem: p.yaml\ncandidates_per_task: 20\nreplay: r.json");
  run_here();
  folder.write("c.campaign/rehearsal/tasks/1001.1of2.json", R"({"state": "do)");
  EXPECT_THAT(step("status")["tasks"][0]["reason"].get<std::string>(),
              says("1001.1of2.json: is damaged"));
  EXPECT_EQ(step("collect", {}, 1)["results"][0]["parameters"]["delay"], 20);
  EXPECT_THAT(each(step("plan")["tasks"], "skipped"), Each("false"));
  EXPECT_THAT(run_here(), ElementsAre("1001.1of2"));
  EXPECT_EQ(step("collect")["results"][0]["parameters"]["delay"], 17);
  EXPECT_THAT(each(step("plan")["tasks"], "skipped"), Each("true"));
}

TEST_F(CampaignHere, ARehearsalWhoseDefaultWasNotRecordedClaimsNoGain) {
  record_delays();
  edit("[30] + list", "[50] + list");
  plan("problem: p.yaml\nreplay: r.json");
  run_here();
  const json result = step("collect")["results"][0];
  EXPECT_EQ(result["parameters"]["delay"], 17);
  EXPECT_THAT(contents(result["profile"].get<std::string>()), Not(says("gain")));
  EXPECT_THAT(contents(folder / "c.campaign/rehearsal/tasks/1001.journal"),
              Not(says("default_us")));
}

TEST_F(CampaignHere, AFamilyCanBeRehearsed) {
  folder.write(
      "5x5x8.json",
      R"({"results": [{"configuration": {"grouping": 16}, "invalidity": "correct", "times": {"runtimes": [0.004]}}]})");
  plan("family: smm\nsizes: 5x5x8\nreplay: '{size}.json'");
  run_here();
  const json result = step("collect")["results"][0];
  EXPECT_EQ(result["unit"], "GFLOP/s");
  EXPECT_NEAR(result["rate"].get<double>(), 16005 * 2 * 5 * 5 * 8 / 4e3, 1e-6);
}

TEST_F(CampaignHere, AFolderOfFormat1OpensWholeAndALaterOneIsRefused) {
  fs::copy(data_file("campaign_v1"), folder.path(),
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  write_program("squeue", "true");
  const json tasks = step("status")["tasks"];
  EXPECT_THAT(each(tasks, "state"), ElementsAre("done", "done", "failed", "failed"));
  EXPECT_THAT(each(tasks, "configurations"), ElementsAre("2", "2", "1", "0"));
  EXPECT_EQ(tasks[3]["reason"], "was cancelled");
  EXPECT_EQ(step("collect", {}, 1)["results"][0]["parameters"]["delay"], 10);
  EXPECT_THAT(step("submit", {"--local"})["tasks"], ElementsAre("200.1of2", "200.2of2"));

  edit("\"launchfit_campaign\":1", "\"launchfit_campaign\":2", "c.campaign/plan.json");
  for (const char* command : {"plan", "submit", "status", "collect"})
    EXPECT_THAT(run({"campaign", command, file}).err,
                says("plan.json: is not of format version 1"));
}

TEST_F(CampaignHere, ASplitSizeIsNotSavedWhereMostOfItContradictsTheDefault) {
  edit("mood: [0]", "mood: [4, 0]");
  edit("block:", "constraints: [mood == 0 or delay == 30]\nblock:");
  edit("access: write", "access: write, fill: 0");
  plan("problem: p.yaml\ncandidates_per_task: 1");
  run_here();
  EXPECT_THAT(each(step("collect", {}, 1)["incomplete"], "reason"),
              ElementsAre(says("contradict the default")));
  EXPECT_FALSE(fs::exists(folder / "profiles"));
}

TEST_F(CampaignHere, AColdResultDoesNotStandForAWarmOne) {
  plan("problem: p.yaml\ngpu: Fake 0\ncold: true");
  run_here();
  EXPECT_NEAR(step("collect")["results"][0]["time_us"].get<double>(), 17, 1e-3);
  plan("problem: p.yaml\ngpu: Fake 0\nfolder: warm");
  EXPECT_THAT(states(), ElementsAre("planned"));
}

}  // namespace
}  // namespace launchfit::test
