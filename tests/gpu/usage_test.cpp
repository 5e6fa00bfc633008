// The usage that is read on a real GPU.

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "tests/gpu/lane.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

class GpuUsage : public WithOptions {
 protected:
  void SetUp() override {
    const cudaError_t started = cudaFree(nullptr);
    if (cudart::means_no_gpu(started)) GTEST_SKIP() << "there is no GPU";
    ASSERT_EQ(started, cudaSuccess);
  }

  void start() {
    service = std::make_unique<Service>(options);
    service->register_kernel("Tool", reinterpret_cast<void*>(gpu::increment()), 0, 0, Lane::count);
    handle = service->find_kernel("Tool");
  }

  void run_task(Lane& lane) const {
    for (int i = 0; i < 8; ++i) lane.launch(handle.lookup());
    lane.wait();
  }

  /// The median over half a second, in which each thread repeats `step`.
  int usage_with(std::size_t threads,
                 const std::function<void(std::size_t, Lane&, const std::stop_token&)>& step) {
    options.learn = true;
    start();
    std::vector<Lane> lanes(threads);
    std::vector<std::jthread> running;
    running.reserve(threads);
    for (std::size_t own = 0; own < threads; ++own) {
      running.emplace_back([&, own](const std::stop_token& stop) {
        while (!stop.stop_requested()) step(own, lanes[own], stop);
      });
    }
    std::vector<int> usages(50);
    for (int& usage : usages) {
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
      usage = service->usage().value_or(-1);
    }
    std::ranges::sort(usages);
    return usages[usages.size() / 2];
  }

  std::unique_ptr<Service> service;
  KernelHandle handle;
};

TEST_F(GpuUsage, EightThreadsThatWaitForTheirKernelsAreBusy) {
  EXPECT_EQ(usage_with(8, [this](auto, Lane& lane, const auto&) { run_task(lane); }), 88);
}

TEST_F(GpuUsage, APoolThatRunsOneTaskAtATimeIsIdle) {
  constexpr std::size_t threads = 32;
  std::mutex mutex;
  std::array<std::condition_variable_any, threads> wakers;
  std::size_t turn = 0;
  const auto take_turn = [&](std::size_t own, Lane& lane, const std::stop_token& stop) {
    std::unique_lock lock{mutex};
    if (!wakers.at(own).wait(lock, stop, [&] { return turn == own; })) return;
    run_task(lane);
    turn = (own + 1) % threads;
    wakers.at(turn).notify_one();
  };
  EXPECT_EQ(usage_with(threads, take_turn), 0);
}

TEST_F(GpuUsage, NvmlLeavesOutOurOwnLoadAndSeesAnotherProcess) {
  options.usage = UsageSource::Nvml;
  start();
  if (!service->usage()) GTEST_SKIP() << log.at(0);
  Lane lane;
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{1200};
  while (std::chrono::steady_clock::now() < end) lane.launch(handle.lookup());
  EXPECT_LT(service->usage(), 10);
  lane.wait();

  auto other = std::async(std::launch::async, [this] {
    return run_program(
        folder, {LAUNCHFIT_COMMAND, "demo", "--threads", "8", "--events", "8000", "--no-learn"});
  });
  EXPECT_TRUE(eventually([this] { return service->usage() > 15; }));
  EXPECT_EQ(other.get().status, 0);
}

}  // namespace
}  // namespace launchfit::test
