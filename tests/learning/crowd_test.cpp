// Learning with many threads and streams, on a simulated GPU.

#include <barrier>
#include <cmath>
#include <future>
#include <random>
#include <set>

#include "tests/learning/simulated_gpu.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using Crowd = WithLearning;

/// Alone, a large grid is four times as fast. Eight small ones side by side do twice its work.
SimulatedGpu::Cost sharing_cost(const LaunchConfiguration& sizes) {
  if (sizes.grid_x * sizes.block_x > 132 * 1024) return {100, true};
  return {400, false};
}

TEST_F(Crowd, EightThreadsLearnForThroughputAndOneForSpeed) {
  options.usage = UsageSource::Activity;
  start();
  EXPECT_TRUE(sharing_cost(learn(sharing_cost).back()).takes_all);

  // A look-up may still be served the idle band just after the usage has risen.
  const auto has_saved_the_loaded_band = [this] {
    const std::vector<detail::Band> bands = saved().at(0).kernels.at(0).bands;
    return std::ranges::find(bands, 80, &detail::Band::usage_start) != bands.end();
  };
  std::atomic<bool> is_done{false};
  std::vector<std::future<bool>> threads(SimulatedGpu::lanes);
  std::barrier in_step{std::ssize(threads)};
  for (std::size_t stream = 0; std::future<bool> & thread : threads) {
    thread = std::async(std::launch::async, [&, own = stream++] {
      const bool ended = eventually(
          [&] {
            const bool is_crowded = service->usage() > 79;
            const Launch launch = handle.lookup();
            gpu.launch(kernel, launch, sharing_cost(launch), own);
            if (launch.origin == Origin::Learned && is_crowded && has_saved_the_loaded_band())
              is_done = true;
            in_step.arrive_and_wait();
            return is_done.load();
          },
          {});
      in_step.arrive_and_drop();
      return ended;
    });
  }
  for (std::future<bool>& thread : threads) EXPECT_TRUE(thread.get());
  service->set_usage(88);
  EXPECT_FALSE(sharing_cost(handle.lookup()).takes_all);
  service->set_usage(0);
  EXPECT_TRUE(sharing_cost(handle.lookup()).takes_all);
}

TEST_F(Crowd, OneThreadWithManyStreamsLearnsForThroughputToo) {
  start();
  EXPECT_TRUE(eventually(
      [&] {
        for (int round = 0; round < 8; ++round) {
          // One answer for all lanes keeps them level, whenever a turn ends, so the time is exact.
          const Launch launch = handle.lookup();
          // Large grids overlap too here, at eight times their time alone.
          const double time_us = sharing_cost(launch).takes_all ? 800 : 400;
          for (std::size_t lane = 0; lane < SimulatedGpu::lanes; ++lane)
            gpu.launch(kernel, launch, {time_us, false}, lane);
        }
        gpu.wait();
        return handle.best().origin == Origin::Learned;
      },
      {}));
  EXPECT_FALSE(sharing_cost(handle.lookup()).takes_all);
  EXPECT_NEAR(saved().at(0).kernels.at(0).bands.at(0).time_us.value_or(0), 50, 1);
}

double waves_of(const Launch& sizes) {
  return std::min(1.0, 1.0 * sizes.grid_x * sizes.block_x / (264 * 1024));
}

class ManyKernels : public WithLearning {
 protected:
  /// Runs events of six kernels on all lanes until each has been learned. Gives how many of the
  /// kernels had trials within one round of the lanes, at most.
  int learn_together(const std::function<double(int index, const Launch&)>& time_us) {
    start();
    for (int index = 0; DescribedKernel & own : kernels) {
      own.symbol = "step" + std::to_string(index) + "()";
      handles.push_back(service->add_kernel("Job", index++, reinterpret_cast<void (*)()>(&own)));
    }
    int most_at_once = 0;
    const auto is_learned = [](const KernelHandle& one) {
      return one.best().origin == Origin::Learned;
    };
    EXPECT_TRUE(eventually(
        [&] {
          std::set<std::size_t> tried;
          for (std::size_t i = 0; i < kernels.size() * SimulatedGpu::lanes; ++i) {
            const std::size_t index = i / SimulatedGpu::lanes;
            const Launch launch = handles[index].lookup();
            if (launch.origin == Origin::Trial) tried.insert(index);
            gpu.launch(kernels[index], launch, {time_us(static_cast<int>(index), launch), false},
                       i % SimulatedGpu::lanes);
          }
          most_at_once = std::max(most_at_once, static_cast<int>(tried.size()));
          gpu.wait();
          return std::ranges::all_of(handles, is_learned);
        },
        {}));
    return most_at_once;
  }

  std::array<DescribedKernel, 6> kernels;
  std::vector<KernelHandle> handles;
};

TEST_F(ManyKernels, AreVariedAtOnceAndEachFindsItsOwnBest) {
  const auto best_block = [](int index) { return 128 << index % 3; };
  std::mt19937 random{1};
  const int most_at_once = learn_together([&](int index, const Launch& sizes) {
    const double fault = std::abs(std::log2(1.0 * sizes.block_x / best_block(index)));
    return 100 * (1 + fault) / waves_of(sizes) * std::lognormal_distribution{0.0, 0.2}(random);
  });
  EXPECT_EQ(most_at_once, 6);
  for (int index = 0; const KernelHandle& one : handles)
    EXPECT_EQ(one.best().block_x, best_block(index++));
}

TEST_F(ManyKernels, LeaveRoomForOthersWhereThatCostsThemNothing) {
  learn_together(
      [](int index, const Launch& sizes) { return index == 0 ? 200 : 200 / waves_of(sizes); });
  EXPECT_LT(handles[0].best().grid_x * handles[0].best().block_x, 264 * 1024 / 4);
  EXPECT_GE(handles[1].best().grid_x * handles[1].best().block_x, 0.9 * 264 * 1024);
}

TEST_F(ManyKernels, RoomForOthersIsNotBoughtWithAMuchLongerDuration) {
  const auto time_us = [](int /*index*/, const Launch& sizes) {
    return 200 * std::pow(waves_of(sizes), -0.08);
  };
  learn_together(time_us);
  for (const KernelHandle& one : handles) EXPECT_LT(time_us(0, one.best()), 1.16 * 200);
}

TEST_F(ManyKernels, RareLongLaunchesCountInFull) {
  std::mt19937 random{1};
  learn_together([&](int index, const Launch& sizes) {
    if (index > 0) return 50 / waves_of(sizes);
    return 20 + (random() % 20 == 0 ? 400 / waves_of(sizes) : 0);
  });
  EXPECT_GE(waves_of(handles[0].best()), 0.5);
}

TEST_F(Crowd, SixteenThreadsRegisterLearnAndSaveAtOnce) {
  options.usage = UsageSource::Activity;
  options.log_level = LogLevel::Off;
  start();
  std::vector<std::jthread> threads(16);
  for (int index = 0; std::jthread & thread : threads) {
    thread = std::jthread{[this, own = ++index] {
      const KernelHandle mine =
          service->add_kernel("Tool", own, reinterpret_cast<void (*)()>(&kernel));
      for (int i = 0; i < 400; ++i) {
        const Launch launch = i % 2 == 0 ? handle.lookup(1000 << (i % 5), own) : mine.lookup();
        EXPECT_EQ(launch.block_x % 32, 0);
        gpu.launch(kernel, launch, bowl(528, 256)(launch),
                   static_cast<std::size_t>(own) % SimulatedGpu::lanes);
        if (i == 25 * own) service->finalize();
        if (i == 300 + own) service->set_usage(5 * own);
      }
    }};
  }
  threads.clear();
  EXPECT_TRUE(service->finalize());
  EXPECT_EQ(saved().at(0).kernels.size(), 17U);
}

}  // namespace
}  // namespace launchfit::test
