// Learning with many threads and streams, on a simulated GPU.

#include <barrier>
#include <future>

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
