// How usage is found, and how look-ups follow it and the problem's size.

#include <pthread.h>

#include <latch>
#include <thread>

#include "service/usage/estimators.hpp"
#include "service/usage/running_threads.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using detail::ActivityEstimator;
using detail::ThreadSet;

/// The usages shown over 2,000 ticks, without repeats.
std::vector<int> usages(const std::function<bool(std::size_t thread, std::size_t tick)>& looks_up,
                        std::optional<double> running = {}) {
  ActivityEstimator estimator;
  std::vector<int> shown;
  for (std::size_t tick = 0; tick < 2000; ++tick) {
    ThreadSet seen;
    for (std::size_t thread = 0; thread < 16; ++thread) seen[thread] = looks_up(thread, tick);
    const int usage = estimator.tick(seen, running);
    if (shown.empty() || shown.back() != usage) shown.push_back(usage);
  }
  return shown;
}

TEST(Activity, BusyThreadsReadAsTheShareOfTheOthers) {
  for (const auto& [busy, usage] : {std::pair{1U, 0}, {2U, 50}, {4U, 75}, {8U, 88}, {16U, 94}}) {
    EXPECT_EQ(usages([count = busy](auto thread, auto) { return thread < count; }).back(), usage);
  }
}

TEST(Activity, APoolCountsAsTheTasksThatItRunsAtOnce) {
  const auto in_turn = [](auto thread, auto tick) { return thread / 4 == tick % 4; };
  EXPECT_THAT(usages(in_turn, 1.3), ElementsAre(0));
  EXPECT_EQ(usages(in_turn, 3.1).back(), 67);
  EXPECT_THAT(usages([](auto thread, auto) { return thread < 4; }, 1.1), ElementsAre(0));
  // Busy threads that wait for the driver's locks.
  EXPECT_EQ(usages(in_turn, 5).back(), 94);
}

TEST(Activity, OnlyRunningThreadsCountAsRunning) {
  std::latch done{1};
  std::vector<std::jthread> threads(8);
  std::vector<clockid_t> clocks(threads.size() + 1);
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread{[&] { done.wait(); }};
    ::pthread_getcpuclockid(threads[i].native_handle(), &clocks[i]);
  }
  ::pthread_getcpuclockid(::pthread_self(), &clocks.back());
  detail::RunningThreads running;
  // With no pause, so that this thread keeps running.
  EXPECT_TRUE(eventually(
      [&] {
        const double count = running.update(clocks).value_or(-1);
        return count >= 0.2 && count <= 1.1;
      },
      {}));
  done.count_down();
  threads.clear();
  EXPECT_TRUE(eventually([&] { return running.update(clocks).value_or(1) < 0.1; },
                         std::chrono::milliseconds{10}));
}

TEST(Activity, ThreadsWithLongKernelsAreBusyToo) {
  EXPECT_THAT(usages([](auto thread, auto tick) { return tick % 16 == 2 * thread; }),
              ElementsAre(0, 88));
}

TEST(Activity, ThreadsThatSeldomLaunchCountForLess) {
  EXPECT_THAT(
      usages([](auto thread, auto tick) { return thread == 0 || tick % 100 == 6 * thread; }),
      ElementsAre(0));
}

TEST(Activity, DoesNotFlapWithAThreadThatComesAndGoes) {
  Dice dice{1};
  EXPECT_THAT(usages([&](auto thread, auto tick) {
                return thread < 2 || (thread == 2 && (tick + dice.one_in(9)) % 4 < 2);
              }),
              ::testing::SizeIs(2));
}

TEST(Activity, FallsWhenThreadsEndOrAllGoQuiet) {
  EXPECT_THAT(usages([](auto thread, auto tick) { return thread < (tick < 500 ? 8 : 1); }),
              ElementsAre(0, 88, 0));
  EXPECT_THAT(usages([](auto thread, auto tick) { return thread < 8 && tick < 500; }),
              ElementsAre(0, 88, 0));
}

TEST(SharedLoad, LeavesOutOurOwnAsFarAsItCan) {
  using detail::load_of_others;
  using ByProcess = std::map<unsigned, int>;
  EXPECT_EQ(load_of_others({100, {7, 8, 9}, ByProcess{{7, 60}, {8, 30}, {9, 10}}}, 7), 40);
  EXPECT_EQ(load_of_others({100, {7, 8}, ByProcess{{7, 100}}}, 7), 0);
  EXPECT_EQ(load_of_others({100, {7}}, 7), 0);
  EXPECT_EQ(load_of_others({90, {7, 8, 9}}, 7), 60);
  EXPECT_EQ(load_of_others({100, {5007, 5008}, ByProcess{{5007, 100}}}, 7), 0);
  EXPECT_EQ(load_of_others({100, {5007, 5008}, ByProcess{{5007, 50}, {5008, 50}}}, 7), 50);
}

TEST(SharedLoad, UnderMpsIsSplitBetweenTheServersClients) {
  using detail::load_of_others;
  const std::map<unsigned, int> server{{2, 80}};
  EXPECT_EQ(load_of_others({80, {2}, server, {7, 8, 9, 10}}, 7), 60);
  EXPECT_EQ(load_of_others({80, {2}, std::nullopt, {5007, 5008}}, 7), 40);
  EXPECT_EQ(load_of_others({80, {2}, server, {7}}, 7), 0);
  EXPECT_EQ(load_of_others({80, {2, 7}, server, {7}}, 7), 0) << "some drivers list clients twice";
  EXPECT_EQ(load_of_others({80, {2, 7}, server, {8, 9}}, 7), 80) << "we are not a client";
}

TEST(SharedLoad, DoesNotFlapAtAnEdgeButFollowsAChange) {
  detail::SteadyPercentage steady;
  for (int i = 0; i < 100; ++i) EXPECT_EQ(steady.update(i % 2 == 0 ? 48 : 56), 48);
  for (int i = 0; i < 20; ++i) steady.update(0);
  EXPECT_EQ(steady.update(0), 0);
}

class LiveUsage : public WithService {
 protected:
  LiveUsage() { input({entry({{band(0, 49, 1, 32), band(50, 79, 2, 32), band(80, 100, 3, 32)}})}); }
};

TEST_F(LiveUsage, TheBandFollowsTheThreadsThatLookUp) {
  const KernelHandle handle = add(light, KernelLimits{});
  const auto serves = [&](int grid) {
    return eventually([&] { return handle.lookup().grid_x == grid; },
                      std::chrono::microseconds{50});
  };
  EXPECT_TRUE(serves(1));
  std::vector<std::jthread> threads(11);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds{100})) {
        service().get_launch_configuration("Tool");
      }
    }};
  }
  EXPECT_TRUE(serves(3));
  threads.clear();
  EXPECT_TRUE(serves(1));
}

TEST_F(LiveUsage, TheHostsValueTakesEffectAtOnceForItsGpuAlone) {
  devices.push_back(devices.front());
  for (const std::size_t gpus : {2U, 1U}) {
    devices.resize(gpus);
    restart();
    add(light);
    for (const auto& [usage, grid] : {std::pair{49, 1}, {50, 2}, {100, 3}, {0, 1}, {79, 2}}) {
      service().set_usage(usage);
      EXPECT_EQ(service().usage(), usage);
      for (int repeat = 0; repeat < 3; ++repeat) EXPECT_EQ(lookup().grid_x, grid);
    }
    EXPECT_EQ(service().find_kernel("Tool").on_device(static_cast<int>(gpus) - 1).lookup().grid_x,
              gpus == 2 ? 1 : 2);
  }
  EXPECT_THAT(thrown<ArgumentError>([&] { service().set_usage(101); }), says("101", "0 to 100"));
}

TEST_F(LiveUsage, FrozenIgnoresEverySource) {
  options.frozen = true;
  options.usage = UsageSource::Nvml;
  add(light);
  service().set_usage(90);
  EXPECT_EQ(lookup().grid_x, 1);
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(LiveUsage, UnknownIsNotZero) {
  input({entry({{}, {band(0, 100, 9, 32)}})}, "whole.json");
  options.usage = UsageSource::Nvml;
  options.learn = true;
  add(light);
  add(bounded, 1);
  EXPECT_EQ(service().usage(), std::nullopt);
  EXPECT_EQ(lookup().origin, Origin::Occupancy);
  EXPECT_EQ(lookup(1).grid_x, 9);
  EXPECT_THAT(log, ElementsAre(says("usage of GPU 0 is unknown")));
}

using IdlerBands = WithService;

TEST_F(IdlerBands, AreBorrowedFromTheNearestBelowAndNeverFromAbove) {
  input({entry({{band(25, 59, 1, 64, Origin::Learned), band(60, 79, 2, 64, Origin::Learned),
                 band(92, 95, 3, 64)}})});
  add(light);
  for (const auto& [usage, grid, origin] : {std::tuple{0, 264, Origin::Occupancy},
                                            {59, 1, Origin::Learned},
                                            {80, 2, Origin::Borrowed},
                                            {92, 3, Origin::File},
                                            {100, 2, Origin::Borrowed},
                                            {24, 264, Origin::Occupancy}}) {
    service().set_usage(usage);
    EXPECT_EQ(std::pair(lookup().grid_x, lookup().origin), std::pair(grid, origin)) << usage;
  }
}

TEST_F(IdlerBands, ThatNobodyLearnedCoverOnlyTheirOwnRange) {
  options.usage = 87;
  for (const Origin origin : {Origin::File, Origin::Pinned, Origin::Tuned}) {
    input({entry({{band(0, 24, 7, 64, origin)}})}, std::string{to_string(origin)} + ".json");
  }
  add(light);
  EXPECT_EQ(lookup().origin, Origin::Occupancy);
}

TEST_F(IdlerBands, AreInTheDigestAndAreNotSavedUnderTheBorrowersUsage) {
  options.usage = 87;
  std::vector<std::string> digests;
  for (const int grid : {7, 8}) {
    input({entry({{band(0, 24, grid, 64, Origin::Learned)}})});
    restart();
    add(light);
    digests.push_back(service().digest());
  }
  EXPECT_NE(digests[0], digests[1]);
  service().finalize();
  EXPECT_EQ(saved().at(0).kernels.at(0).bands.back().origin, Origin::Occupancy);

  options.kernel_size_input = {options.output_file};
  restart();
  add(light);
  EXPECT_EQ(lookup(), linear(8, 64));
}

using SizedBands = WithService;

detail::Band sized(detail::SizeClass size_class, int grid, Origin origin = Origin::Learned) {
  detail::Band result = band(0, 100, grid, 32, origin);
  result.size_class = size_class;
  result.time_us = 10;
  result.gain = 2;
  return result;
}

TEST_F(SizedBands, ASizeGetsItsOwnBandOrElseScalesANeighbours) {
  input({entry({{sized(10, 1), sized(20, 2)}})});
  const KernelHandle handle = add(light, KernelLimits{});
  for (int repeat = 0; repeat < 3; ++repeat) {
    for (const auto& [items, grid, origin] : {std::tuple{1023, 1, Origin::Borrowed},
                                              {1024, 1, Origin::Learned},
                                              {2047, 1, Origin::Learned},
                                              {2048, 2, Origin::Borrowed},
                                              {4096, 4, Origin::Occupancy},
                                              {(1 << 19) - 1, 264, Origin::Occupancy},
                                              {1 << 19, 2, Origin::Borrowed},
                                              {1 << 20, 2, Origin::Learned}}) {
      const Launch launch = handle.lookup(items);
      EXPECT_EQ(std::pair(launch.grid_x, launch.origin), std::pair(grid, origin)) << items;
    }
    EXPECT_EQ(lookup().origin, Origin::Occupancy);
  }
}

TEST_F(SizedBands, ABorrowedGridMovesTowardsOneWaveAndNoFurther) {
  input({entry({{sized(20, 3000), sized(30, 9000)}})});
  const KernelHandle handle = add(light, KernelLimits{});
  EXPECT_EQ(handle.lookup(1 << 21), linear(4224, 32));
  EXPECT_EQ(handle.lookup(std::int64_t{1} << 31), linear(9000, 32));
  EXPECT_EQ(handle.lookup(1 << 19), linear(3000, 32));
  EXPECT_EQ(handle.lookup(1 << 29), linear(4500, 32));
}

TEST_F(SizedBands, ANarrowOrUnknownGainIsNotBorrowed) {
  std::vector bands{sized(10, 1), sized(20, 1), sized(30, 1, Origin::File)};
  bands[0].gain = 1.9F;
  bands[1].gain = bands[2].gain = 0;
  input({entry({bands})});
  const KernelHandle handle = add(light, KernelLimits{});
  EXPECT_EQ(handle.lookup(1 << 11).origin, Origin::Occupancy);
  EXPECT_EQ(handle.lookup(1 << 21).origin, Origin::Occupancy);
  EXPECT_EQ(handle.lookup(1 << 29).origin, Origin::Borrowed) << "a person's choice needs no gain";
}

TEST_F(SizedBands, AGeneralBandBeatsAnotherSizesAndAPinBeatsAll) {
  input({entry(
      {{band(0, 100, 5, 32), sized(10, 1)}, {band(0, 100, 5, 32, Origin::Pinned), sized(10, 1)}})});
  const KernelHandle general = add(light, KernelLimits{});
  EXPECT_EQ(general.lookup(1024).grid_x, 1);
  EXPECT_EQ(general.lookup(2048).grid_x, 5);
  EXPECT_EQ(add(bounded, KernelLimits{}, 1).lookup(1024).grid_x, 5);
}

TEST_F(SizedBands, AreRefusedByPlaceAndAreSavedAgain) {
  detail::Band oversized = sized(12, 1);
  oversized.sizes.block_x = 512;
  input({entry({{band(0, 100, 5, 32), sized(10, 1), oversized}})});
  std::ignore = add(bounded, KernelLimits{}).lookup();
  EXPECT_THAT(log, ElementsAre(says("kernel_info[0].sized_bands[1]", "limit of 256")));
  service().finalize();
  EXPECT_THAT(saved().at(0).kernels.at(0).bands, ElementsAre(band(0, 100, 5, 32), sized(10, 1)));
}

}  // namespace
}  // namespace launchfit::test
