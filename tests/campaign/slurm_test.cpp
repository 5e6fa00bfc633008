#include "tests/campaign/cluster.hpp"
#include "tests/campaign/with_campaign.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using ::testing::SizeIs;

class RealSlurm : public WithCampaign {
 protected:
  void SetUp() override {
    if (!Cluster::is_installed())
      GTEST_SKIP() << "Slurm and munge are not installed; tools/test.sh --all installs them";
    cluster = std::make_unique<Cluster>();
    std::ranges::copy(cluster->variables(), std::back_inserter(variables));
    variables.push_back("HOME=" + folder.path().string());
  }

  json submit() { return step("submit", {"--yes"}); }

  /// The tasks, once that holds of the status.
  json when(const std::function<bool(const json&)>& condition) {
    json status;
    const auto holds = [&] { return condition(status = step("status")); };
    EXPECT_TRUE(eventually(holds, std::chrono::milliseconds{100})) << status.dump(1);
    return status["tasks"];
  }

  json when_idle() {
    return when([](const json& status) {
      return status["counts"]["queued"] == 0 && status["counts"]["running"] == 0;
    });
  }

  std::unique_ptr<Cluster> cluster;
};

TEST_F(RealSlurm, EightTasksGoThroughAndOnlyACancelledOneIsResubmitted) {
  const std::string odd = "it's \"$(touch spoilt)\" %j `touch spoilt`";
  record_delays();
  fs::create_directory(folder / odd);
  file = odd + "/c.yaml";
  const std::string text =
      "problem: ../p.yaml\nsizes: range(1, 9)\nbudget: 30\nreplay: ../r.json\n"
      "slurm: {account: a b, partition: main, time: '0:05:00', setup: [echo set up]}\n";
  EXPECT_THAT(plan(text + "replay_seconds: 0.1"), SizeIs(8));
  EXPECT_THAT(step("submit")["tasks"], SizeIs(8));
  EXPECT_EQ(cluster->ask({"squeue", "--noheader", "--states=all"}), "");

  EXPECT_THAT(submit()["jobs"], SizeIs(2)) << "an array holds five";
  EXPECT_THAT(submit()["tasks"], IsEmpty());
  const json midway =
      when([](const json& status) { return status["tasks"][5]["configurations"] >= 2; })[5];
  std::ignore = cluster->ask({"scancel", midway["job"].get<std::string>()});
  EXPECT_EQ(midway["state"], "running");
  const json cancelled = when_idle()[5];
  EXPECT_THAT(states(),
              ElementsAre("done", "done", "done", "done", "done", "failed", "done", "done"));
  EXPECT_EQ(cancelled["reason"], "was cancelled");
  EXPECT_GT(cancelled["best"]["time_us"], 0);
  EXPECT_THAT(each(step("collect", {}, 1)["incomplete"], "task"), ElementsAre("6"));

  EXPECT_THAT(submit()["tasks"], ElementsAre("6"));
  EXPECT_THAT(submit()["tasks"], IsEmpty());
  const json resumed = when_idle()[5];
  EXPECT_EQ(resumed["resumed"], cancelled["configurations"]);
  EXPECT_EQ(resumed["configurations"], 30);
  EXPECT_THAT(contents(resumed["log"].get<std::string>()), says("set up\n", "resuming after"));
  EXPECT_EQ(
      std::ranges::count(contents(folder / odd / "c.campaign/rehearsal/tasks/6.journal"), '\n'), 32)
      << "a header, each configuration once, and the winner";
  EXPECT_THAT(submit()["jobs"], IsEmpty());
  EXPECT_THAT(each(step("collect")["results"], "time_us"),
              ::testing::AllOf(SizeIs(8), ::testing::Each("1000.0")));
  EXPECT_THAT(cluster->ask({"squeue", "--noheader", "--states=all", "--format=%a %l"}),
              says("a b 5:00"));
  for (const auto& made : fs::recursive_directory_iterator{folder.path()})
    EXPECT_NE(made.path().filename(), "spoilt");
}

TEST_F(RealSlurm, EveryWayOfNotRunningIsToldApart) {
  const std::string head = "problem: p.yaml\nsizes: [100, 200]\n";
  plan(head + "slurm: {partition: nowhere}");
  const Outcome refused = run({"campaign", "submit", file, "--yes"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, says("nvalid partition", "2 tasks are not submitted"));
  EXPECT_THAT(states(), ElementsAre("planned", "planned"));

  folder.write(file, head + "slurm: {partition: closed, most_queued: 1}");
  variables.emplace_back("SQUEUE_PARTITION=main");
  const json first = submit();
  EXPECT_EQ(first["held_back"], 1);
  EXPECT_THAT(submit()["tasks"], IsEmpty());
  EXPECT_THAT(states(), ElementsAre("queued", "planned"));
  std::ignore = cluster->ask({"scancel", first["jobs"][0].get<std::string>()});
  EXPECT_THAT(states(), ElementsAre("failed", "planned"));

  folder.write(file, head + "slurm: {gpus: 0, cpus: 1, setup: [no_such_module load]}");
  variables.emplace_back("SBATCH_ERROR=/dev/null");
  submit();
  EXPECT_THAT(each(when_idle(), "reason"),
              ::testing::Each(says("did not start", "no_such_module")));

  folder.write(file, head + "slurm: {setup: ['test -n \"$CUDA_VISIBLE_DEVICES\"']}");
  submit();
  when_idle();
  EXPECT_THAT(each(step("collect")["results"], "device"), ElementsAre("Fake 0", "Fake 0"));
}

/// For what the real one takes minutes to do, or cannot be made to.
class ScriptedSlurm : public WithCampaign {
 protected:
  ScriptedSlurm() {
    write_program("scontrol",
                  "echo 'MaxArraySize = 1001'; echo 'SchedulerParameters = a,max_array_tasks=2'");
    write_program("sbatch", "echo 'a notice'; echo '77;cluster'");
    write_program("squeue", "echo >> asked");
    plan("problem: p.yaml\nsizes: range(1, 6)");
  }
};

TEST_F(ScriptedSlurm, ReasonsOutliveItsMemoryOfTheJob) {
  EXPECT_THAT(step("submit", {"--yes"})["jobs"], ElementsAre("77", "77", "77"));
  folder.write("c.campaign/logs/1-0.log",
               "*** JOB 78 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n");
  folder.write("c.campaign/logs/1-1.log",
               "*** JOB 79 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO PREEMPTION ***\n");
  folder.write("c.campaign/logs/2-0.log",
               "no module\nlaunchfit: the job ended before its task started\n");
  EXPECT_THAT(
      each(step("status")["tasks"], "reason"),
      ElementsAre("reached its time limit", says("does not show"), "did not start: no module",
                  says("does not show"), says("does not show")));
  EXPECT_EQ(contents(folder / "asked"), "\n") << "one question for all three arrays";
}

TEST_F(ScriptedSlurm, AJobThatSqueueDoesNotShowIsSubmittedAgainOnlyOnTheUsersWord) {
  step("submit", {"--yes"});
  EXPECT_THAT(states(), ::testing::Each("unknown"));
  for (const auto& flags : {std::vector<std::string>{"--yes"}, {"--yes", "--local"}})
    EXPECT_THAT(step("submit", flags)["tasks"], IsEmpty());
  EXPECT_THAT(run({"campaign", "submit", file}).err, says("5 tasks", "--resubmit-unknown"));
  EXPECT_THAT(step("submit", {"--yes", "--resubmit-unknown"})["tasks"], SizeIs(5));

  write_program(
      "squeue",
      R"(for word; do case $word in --name=*) names=${word#*=};; --clusters=cluster) far=1;; esac; done
    IFS=,; for name in $names; do case $far$name in 1*-4) echo "$name|9|0|SUSPENDED|None"; echo "$name|9|1|SPECIAL_EXIT|Held";; esac; done)");
  EXPECT_THAT(states(), ElementsAre("queued", "queued", "unknown", "unknown", "unknown"));
  EXPECT_THAT(each(step("status")["tasks"], "reason"),
              ::testing::IsSupersetOf({"SUSPENDED", "SPECIAL_EXIT: Held"}));
}

TEST_F(ScriptedSlurm, NothingIsSubmittedOnAGuess) {
  write_program("sbatch",
                "for word; do case $word in --job-name=*) echo \"${word#*=}\" > name;; esac; done\n"
                "echo 'Socket timed out' >&2; exit 1");
  step("submit", {"--yes"}, 1);
  write_program("squeue",
                "read -r name < name; echo \"$name|5|0|PENDING|Priority\"; echo "
                "\"$name|5|1|A_NEW_STATE|None\"");
  EXPECT_THAT(states(), ElementsAre("queued", "running", "planned", "planned", "planned"));
  EXPECT_THAT(step("submit")["tasks"], ElementsAre("3", "4", "5"));

  variables.emplace_back("SBATCH_CLUSTERS=far");
  EXPECT_THAT(run({"campaign", "submit", file, "--yes"}).err, says("set SLURM_CLUSTERS"));

  write_program("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1");
  EXPECT_THAT(states(), ElementsAre("unknown", "unknown", "planned", "planned", "planned"));
  const Outcome outcome = run({"campaign", "submit", file, "--yes"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says("nothing is submitted", "Unable to contact"));
}

}  // namespace
}  // namespace launchfit::test
