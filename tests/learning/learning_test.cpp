// Learning through the service, on a simulated GPU.

#include <future>

#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/atlas_reader.hpp"
#include "tests/support/legality.hpp"
#include "tests/support/process.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using Learning = WithLearning;
using ::testing::Each;

TEST_F(Learning, FindsTheBestSizeSavesItAndStopsTracing) {
  start();
  const std::vector<Launch> answers = learn(bowl(2112, 256));
  EXPECT_THAT(answers.front(), is_from(Origin::Occupancy));
  EXPECT_EQ(answers.back(), linear(2112, 256));
  EXPECT_EQ(service->get_launch_configuration("Tool"), linear(2112, 256));

  // There has been no finalize(), as in a job that is killed.
  const detail::Band band = saved().at(0).kernels.at(0).bands.at(0);
  EXPECT_GT(band.gain, 1);
  EXPECT_EQ(std::tuple(band.usage_start, band.usage_end, band.sizes, band.origin, band.time_us),
            std::tuple(0, 24, linear(2112, 256), Origin::Learned, 10));
  EXPECT_TRUE(eventually([this] { return !gpu.is_traced(); }));

  EXPECT_TRUE(service->finalize());
  EXPECT_THAT(log, ElementsAre(says("Tool[0]", "<<<264, 1024>>>", "<<<2112, 256>>>", "1.40x")));
}

TEST_F(Learning, FrozenLearnsNothing) {
  options.frozen = true;
  start();
  for (int i = 0; i < 20; ++i) gpu.launch(kernel, handle.lookup(), {});
  EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
  EXPECT_EQ(gpu.starts, 0);
}

TEST_F(Learning, TriesTheClientsHint) {
  start();
  service->register_kernel("Hinted", &kernel, 160, 777, 0);
  handle = service->find_kernel("Hinted");
  const auto cost = [](const LaunchConfiguration& sizes) {
    return SimulatedGpu::Cost{sizes == linear(777, 160) ? 5. : 10.};
  };
  EXPECT_EQ(learn(cost).back(), linear(777, 160));
}

TEST_F(Learning, ASizeStaysUntilItIsLaunched) {
  start();
  run_until_a_trial();
  // A look-up that finds the lock busy is served the starting size, so only trials are compared.
  const auto next_trial = [this] {
    Launch launch;
    EXPECT_TRUE(eventually([&] { return (launch = handle.lookup()).origin == Origin::Trial; }));
    return launch;
  };
  const Launch first = next_trial();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(next_trial(), first);
  gpu.launch(kernel, first, {});
  run_until_a_trial();
  EXPECT_NE(next_trial(), first);
}

TEST_F(Learning, AThreadThatLooksUpOnceGetsNoTrial) {
  start();
  run_until_a_trial();
  int trials = 0;
  std::vector<std::thread> threads;  // Joined late, so that none has an earlier one's id.
  for (int i = 0; i < 30; ++i) {
    std::promise<Launch> kept;
    std::future<Launch> answer = kept.get_future();
    const Launch launch = handle.lookup();
    threads.emplace_back(
        [this, kept = std::move(kept)]() mutable { kept.set_value(handle.lookup()); });
    EXPECT_THAT(answer.get(), is_from(Origin::Occupancy));
    trials += launch.origin == Origin::Trial ? 1 : 0;
    gpu.launch(kernel, launch, {});
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_GT(trials, 10);
}

TEST_F(Learning, NoTrialsGridMakesAnIntIndexWrap) {
  start();
  service->register_kernel("Unbounded", &kernel, 0, 0, std::numeric_limits<int>::max());
  for (const auto& [tool, size] :
       {std::pair{"Unbounded", ProblemSize{}}, {"Tool", 1'500'000'000}}) {
    handle = service->find_kernel(tool);
    std::int64_t most = 0;
    for (const Launch& launch : learn(bowl(1 << 30, 1024), size)) {
      most = std::max(most, std::int64_t{launch.grid_x} * launch.block_x);
    }
    EXPECT_GT(most, 1 << 22);
    EXPECT_LE(most, 1 << 27);
  }
}

TEST_F(Learning, ACaptureGetsNoTrial) {
  start();
  run_until_a_trial();
  gpu.is_capturing = true;
  EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
}

TEST_F(Learning, NoLookUpWaitsForTracingToStart) {
  gpu.is_slow_to_start = true;
  start();
  for (int i = 0; i < 100; ++i) gpu.launch(kernel, handle.lookup(), {});
  EXPECT_EQ(gpu.starts, 0);
  gpu.is_slow_to_start = false;
  EXPECT_EQ(learn(bowl(528, 256)).back(), linear(528, 256));
}

TEST_F(Learning, AProfilerThatTakesOverEndsTheTrials) {
  std::atomic<int> notices{0};
  options.log_sink = [&](LogLevel /*level*/, std::string_view text) {
    if (text.starts_with("cannot trace launches: a profiler has taken it")) ++notices;
  };
  start();
  run_until_a_trial();
  gpu.profiler_is_present = true;
  ASSERT_TRUE(eventually([&] { return notices > 0; }));
  EXPECT_FALSE(gpu.is_traced());
  for (int i = 0; i < 50; ++i) EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
  service.reset();
  EXPECT_EQ(notices, 1);
}

TEST_F(Learning, TheLogSinkMayCallTheService) {
  gpu.profiler_is_present = true;
  std::atomic<bool> has_finalized{false};
  options.log_sink = [&](LogLevel /*level*/, std::string_view text) {
    if (text.starts_with("cannot trace")) has_finalized = service->finalize();
  };
  start();
  EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
  EXPECT_TRUE(eventually([&] { return has_finalized.load(); }));
  service.reset();
}

TEST_F(Learning, ATimeCountsOnlyForTheSizeThatRan) {
  start();
  // This client caps its grid. Were its times credited to what it was given, a huge grid would win.
  const auto cost = bowl(1'000'000, 256);
  EXPECT_TRUE(eventually(
      [&] {
        Launch launch = handle.lookup();
        const Launch given = launch;
        launch.grid_x = std::min(launch.grid_x, 1056);
        for (int repeat = 0; repeat < 3; ++repeat) gpu.launch(kernel, launch, cost(given));
        gpu.wait();
        return given.origin == Origin::Learned;
      },
      {}));
  EXPECT_LE(handle.lookup().grid_x, 1056);
}

TEST_F(Learning, OneThreadMayLaunchWhatAnotherLookedUp) {
  start();
  EXPECT_TRUE(eventually(
      [&] {
        const Launch launch = handle.lookup();
        std::thread{[&] { gpu.launch(kernel, launch, bowl(528, 256)(launch)); }}.join();
        gpu.wait();
        return launch.origin == Origin::Learned;
      },
      {}));
  EXPECT_EQ(handle.lookup(), linear(528, 256));
}

TEST_F(Learning, ASeldomLaunchedKernelDoesNotKeepTracingOnButMayComeBack) {
  start();
  const CostOf cost = bowl(528, 256);
  run_until_a_trial(cost);
  const DescribedKernel other{.symbol = "other()"};
  EXPECT_TRUE(eventually([&] {
    const Launch launch = handle.lookup();
    gpu.launch(kernel, launch, cost(launch));
    gpu.wait();
    for (int i = 0; i < 4000; ++i) gpu.launch(other, linear(1, 32), {});
    return !gpu.is_traced();
  }));
  service->finalize();
  EXPECT_THAT(log, ElementsAre(::testing::AnyOf(says("unfinished"), says("so far"))));
  EXPECT_TRUE(eventually([&] { return learn(cost).back() == linear(528, 256); }, {}));
}

TEST_F(Learning, AKernelThatIsNeverLaunchedDoesNotKeepTracingOn) {
  start();
  EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
  EXPECT_TRUE(eventually([this] { return gpu.starts > 0 && !gpu.is_traced(); }));
  EXPECT_TRUE(service->finalize());
  EXPECT_THAT(log, ElementsAre(says("unfinished")));
  EXPECT_EQ(saved().at(0).kernels.at(0).bands.at(0).origin, Origin::Occupancy);
}

TEST_F(Learning, FinalizeKeepsALeadThatIsBeyondDoubt) {
  start();
  // A look-up that finds the lock busy gets no trial, so no fixed number of launches is enough.
  ASSERT_TRUE(eventually(
      [this] {
        const Launch launch = handle.lookup();
        gpu.launch(kernel, launch, {launch == linear(1056, 256) ? 5. : 10.});
        gpu.wait();
        return handle.best() == linear(1056, 256);
      },
      {}));
  service->finalize();
  const detail::Band band = saved().at(0).kernels.at(0).bands.at(0);
  EXPECT_EQ(band.sizes, linear(1056, 256));
  EXPECT_TRUE(band.provisional);
  EXPECT_THAT(handle.lookup(), is_from(Origin::Learned));
}

TEST_F(Learning, AFailedSaveWarnsOnceAndServingGoesOn) {
  options.output_file = folder.write("broken.json", "{");
  start();
  EXPECT_EQ(learn(bowl(528, 256)).back(), linear(528, 256));
  service->set_usage(50);
  learn(bowl(528, 256));
  EXPECT_THAT(log, ElementsAre(says("broken.json", "finalize() will try again")));
  EXPECT_FALSE(service->finalize());
  EXPECT_EQ(contents(options.output_file), "{");
}

TEST_F(Learning, SizeClassesAreLearnedApartAndAtlasSeesNone) {
  start();
  const auto cost_for = [](std::int64_t items) {
    return items < 3'000'000 ? bowl(1056, 128) : bowl(528, 512);
  };
  EXPECT_TRUE(eventually(
      [&, i = std::make_shared<int>(0)] {
        int learned = 0;
        for (const std::int64_t items : {1'500'000 + ++*i, 6'000'000 + *i}) {
          const Launch launch = handle.lookup(items);
          gpu.launch(kernel, launch, cost_for(items)(launch));
          learned += launch.origin == Origin::Learned ? 1 : 0;
        }
        gpu.wait();
        return learned == 2;
      },
      {}));
  service->finalize();
  EXPECT_THAT(read_as_atlas(contents(options.output_file)).begin()->second,
              ElementsAre(ElementsAre(AtlasBand{0, 100, 264, 1, 1, 1024, 1, 1})));

  options.learn = false;
  options.kernel_size_input = {options.output_file};
  start();
  EXPECT_EQ(handle.lookup(1 << 20), linear(1056, 128));
  EXPECT_EQ(handle.lookup(8'000'000), linear(528, 512));
}

TEST_F(Learning, EveryTrialIsLegalForAnyKernelLimitsAndMemory) {
  options.output_sizes = false;
  const detail::DeviceDescription device = detail::described_h100();
  int trials = 0;
  for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
    Dice dice{seed};
    service.reset();
    kernel = random_kernel(dice);
    const KernelLimits limits = random_limits(dice);
    const ProblemSize usual = random_size(dice, limits.dimensions);
    const int memory = dice.pick<int>({0, 0, 6'200, 49'100, 115'600});
    start(limits);
    for (int i = 0; i < 60; ++i) {
      const Question question{device,
                              kernel,
                              limits,
                              {usual.x + usual.x * dice.between(0, 2) / 4, usual.y, usual.z},
                              memory + dice.pick<int>({0, 0, 0, 40'000})};
      try {
        const Launch launch = handle.lookup(question.size, question.dynamic_memory);
        ASSERT_EQ(broken_rule(question, launch), "") << launch << ", seed " << seed;
        if (i == 0) eventually([this] { return gpu.is_traced(); }, {});  // Look-ups do not wait.
        gpu.launch(kernel, launch, {1.0 * dice.between(5, 10)});
        trials += launch.origin == Origin::Trial ? 1 : 0;
      } catch (const LaunchLimitError& error) {
        ASSERT_THAT(error.what(), says("kernel 0 of \"Tool\""));
      }
      if (i % 10 == 9) gpu.wait();
      if (i == 50) service->finalize();
    }
  }
  EXPECT_GT(trials, 500);
}

TEST_F(Learning, TenThousandSizesMakeFewLessonsAndEveryGridCovers) {
  start({.coverage = Coverage::ThreadPerItem});
  for (std::int64_t items = 1; items <= 10'000; ++items) {
    const Launch launch = handle.lookup(items * 97);
    ASSERT_EQ(launch.grid_x, (items * 97 + launch.block_x - 1) / launch.block_x);
    gpu.launch(kernel, launch, {});
  }
  service->finalize();
  EXPECT_EQ(std::ranges::count(log.back(), '\n'), 2 + 14);
}

TEST_F(Learning, WithNoTracerItSaysSoOnceAndOnlyLaunchLearns) {
  gpu.profiler_is_present = true;
  start();
  for (int i = 0; i < 20; ++i) {
    EXPECT_THAT(handle.lookup(), is_from(Origin::Occupancy));
    gpu.launch(kernel, handle.lookup(), {});
  }
  std::vector<double> captured;
  int calls = 0;
  int bodies = 0;
  EXPECT_TRUE(eventually(
      [&] {
        ++calls;
        handle.launch(nullptr, {}, 0, [&](const Launch& launch) {
          ++bodies;
          gpu.launch(kernel, launch, bowl(528, 256)(launch));
        });
        gpu.wait();
        const int timed = gpu.launches_timed_by_events;
        handle.launch(gpu.capturing_stream, {}, 0, [&](const Launch& launch) {
          captured.push_back(bowl(528, 256)(launch).time_us);
        });
        EXPECT_EQ(gpu.launches_timed_by_events, timed);
        return handle.best().origin == Origin::Learned;
      },
      {}));
  EXPECT_EQ(bodies, calls);
  EXPECT_EQ(handle.lookup(), linear(528, 256));
  EXPECT_THAT(captured, Each(::testing::Le(captured.front())));
  EXPECT_THAT(log, ElementsAre(says("a profiler holds it", "KernelHandle::launch")));
}

TEST_F(Learning, AForkedChildEndsWithoutTheParentsThreads) {
  start();
  learn(bowl(528, 256));
  EXPECT_EQ(in_child([this] { service.reset(); }), 0);
}

}  // namespace
}  // namespace launchfit::test
