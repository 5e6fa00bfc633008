// What one run's learning means for the next, and for the inputs.

#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

class Resuming : public WithLearning {
 protected:
  [[nodiscard]] detail::Band saved_band_at(int usage) const {
    const std::vector<detail::Band> bands = saved().at(0).kernels.at(0).bands;
    return *std::ranges::find_if(bands,
                                 [&](const detail::Band& band) { return band.covers(usage); });
  }
};

TEST_F(Resuming, TheNextRunExploresOnlyWhatIsNewOrStale) {
  start();
  learn(bowl(528, 128));
  service->finalize();
  const std::string first = contents(options.output_file);
  start();
  const int earlier_starts = gpu.starts;
  EXPECT_THAT(learn(bowl(66, 64)), ElementsAre(linear(528, 128)));
  service->finalize();
  EXPECT_EQ(gpu.starts, earlier_starts);
  EXPECT_EQ(contents(options.output_file), first);

  service->set_usage(50);
  EXPECT_EQ(learn(bowl(132, 512)).back(), linear(132, 512));

  kernel.registers = 24;
  options.strict = true;
  start();
  EXPECT_EQ(learn(bowl(1056, 256)).back(), linear(528, 128)) << "it is served until a trial is due";
  EXPECT_TRUE(eventually([this] { return learn(bowl(1056, 256)).back() == linear(1056, 256); }));
  EXPECT_THAT(log, ElementsAre(says("stale", "learned again")));
}

TEST_F(Resuming, LeavesPinsAndTunedBandsAloneAndChallengesOthers) {
  for (const Origin origin : {Origin::Pinned, Origin::Tuned}) {
    input({entry({{band(0, 100, 7, 64, origin)}})}, std::string{to_string(origin)} + ".json");
    start();
    EXPECT_THAT(handle.lookup(), is_from(origin));
    EXPECT_EQ(gpu.starts, 0);
    options.kernel_size_input.clear();
  }
  input({entry({{band(0, 100, 528, 256)}})});
  for (int run = 0; run < 2; ++run) {
    start();
    const std::vector<Launch> answers = learn(bowl(264, 512));
    EXPECT_EQ(answers.front(), run == 0 ? linear(528, 256) : linear(264, 512));
    EXPECT_EQ(answers.back(), linear(264, 512));
    service->finalize();
  }
}

TEST_F(Resuming, AnUpdatedInputBeatsTheCopyOfItsOldSelf) {
  for (const int grid : {100, 200}) {
    options.kernel_size_input.clear();
    input({entry({{band(0, 24, grid, 64, Origin::Learned)}})});
    start();
    EXPECT_EQ(handle.lookup(), linear(grid, 64));
    service->finalize();
  }
}

TEST_F(Resuming, APinEndsWithItsInput) {
  start();
  learn(bowl(528, 128));
  input({entry({{band(0, 100, 7, 64, Origin::Pinned)}})});
  start();
  EXPECT_EQ(handle.lookup(), linear(7, 64));
  service->finalize();

  options.kernel_size_input.clear();
  start();
  EXPECT_THAT(learn(bowl(66, 64)), ElementsAre(linear(528, 128)));
  service->set_usage(50);
  EXPECT_EQ(learn(bowl(132, 512)).back(), linear(132, 512));
}

TEST_F(Resuming, ABandThatNewLimitsForbidIsReplacedByASlowerOneEvenUnderStrict) {
  options.strict = true;
  start();
  learn(bowl(264, 512));
  const KernelLimits narrow{.max_block = 256};
  start(narrow);
  const Launch slower = learn(bowl(264, 512)).back();
  EXPECT_THAT(log, ElementsAre(says("max_block=256", "learned again")));
  start(narrow);
  EXPECT_THAT(learn(bowl(66, 64)), ElementsAre(slower));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Resuming, ARenamedKernelIsLearnedAgainEvenUnderStrict) {
  options.strict = true;
  start();
  learn(bowl(264, 512));
  service.reset();
  kernel.symbol = "renamed()";
  start();
  EXPECT_EQ(learn(bowl(528, 128)).back(), linear(528, 128));
  EXPECT_THAT(log, ElementsAre(says("stale and not served")));
}

TEST_F(Resuming, ALoadedBandStartsFromTheIdleWinnerInThisRunAndTheNext) {
  start();
  learn(bowl(528, 128));
  for (const int usage : {87, 95}) {
    service->set_usage(usage);
    const std::vector<Launch> answers = learn(bowl(usage == 87 ? 132 : 66, 256));
    EXPECT_EQ(answers.front(), usage == 87 ? linear(528, 128) : linear(132, 256));
    EXPECT_THAT(answers.front(), is_from(Origin::Borrowed));
    start();
  }
  // Against the occupancy size's 10 + 2 + 2 * 3, and not against the borrowed size's 10 + 1 + 2.
  EXPECT_NEAR(saved_band_at(87).gain, 1.8, 0.01);
}

TEST_F(Resuming, AnIdleWinnerThatStaysBestIsLearnedForLoadToo) {
  start();
  learn(bowl(528, 128));
  service->set_usage(87);
  EXPECT_EQ(learn(bowl(528, 128)).back(), linear(528, 128));
  EXPECT_EQ(saved_band_at(87).origin, Origin::Learned);
  EXPECT_NEAR(saved_band_at(87).gain, 1.7, 0.01);
}

TEST_F(Resuming, TheOccupancySizeIsTriedAgainstAFilesBand) {
  input({entry({{band(0, 100, 528, 256)}})});
  start();
  const auto cost = [](const LaunchConfiguration& sizes) {
    return SimulatedGpu::Cost{sizes == linear(264, 1024) ? 9. : 10.};
  };
  EXPECT_EQ(learn(cost).back(), linear(264, 1024));
}

TEST_F(Resuming, ASizeClassFirstTriesItsNeighboursWinner) {
  const auto first_trial = [](const std::vector<Launch>& answers) {
    return *std::ranges::find(answers, Origin::Trial, &Launch::origin);
  };
  start();
  ASSERT_EQ(learn(bowl(2112, 96), 1 << 24).back().block_x, 96);
  EXPECT_EQ(first_trial(learn(bowl(2112, 96), 1 << 26)).block_x, 96);
  start();
  EXPECT_EQ(first_trial(learn(bowl(2112, 96), 1 << 22)).block_x, 96);
  EXPECT_NE(first_trial(learn(bowl(2112, 96), 1LL << 40)).block_x, 96) << "that is too far off";
}

TEST_F(Resuming, FrozenSaysWhichUsageServesALoadedJobsBands) {
  options.usage = 87;
  start();
  learn(bowl(528, 128));
  options.frozen = true;
  options.kernel_size_input = {options.output_file};
  options.usage = UsageSource::Activity;
  start();
  EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
  EXPECT_THAT(log, ElementsAre(says("80 to 91", "set Usage")));
  options.usage = 87;
  start();
  EXPECT_EQ(handle.lookup(), linear(528, 128));
  EXPECT_THAT(log, IsEmpty());
}

}  // namespace
}  // namespace launchfit::test
