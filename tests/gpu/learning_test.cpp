// Learning on a real GPU: that it works, and that it does the program no harm.

#include <dlfcn.h>
#include <unistd.h>

#include <future>
#include <set>
#include <thread>

#include "tests/gpu/lane.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/waiting.hpp"
#include "tools/demo/demo.hpp"

namespace launchfit::test {
namespace {

void* find_in_cupti(const char* name) {
  const std::string file = "libcupti.so." + std::to_string(CUDART_VERSION / 1000);
  void* const library = ::dlopen(file.c_str(), RTLD_NOW);
  return library == nullptr ? nullptr : ::dlsym(library, name);
}

/// Subscribes to CUPTI for as long as it lives, if nothing else has.
class Profiler {
 public:
  Profiler() {
    const auto subscribe =
        reinterpret_cast<int (*)(void**, void (*)(), void*)>(find_in_cupti("cuptiSubscribe"));
    holds_cupti = subscribe != nullptr && subscribe(
                                              &subscriber_, [] {}, nullptr) == 0;
  }
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler() {
    if (holds_cupti)
      reinterpret_cast<int (*)(void*)>(find_in_cupti("cuptiUnsubscribe"))(subscriber_);
  }

  bool holds_cupti = false;

 private:
  void* subscriber_ = nullptr;
};

bool is_cupti_free() { return Profiler{}.holds_cupti; }

class GpuLearning : public WithOptions {
 protected:
  void SetUp() override {
    const cudaError_t started = cudaFree(nullptr);
    if (cudart::means_no_gpu(started)) GTEST_SKIP() << "there is no GPU";
    ASSERT_EQ(started, cudaSuccess);
    options.learn = true;
    options.learn_budget = 100;
  }

  void start() {
    service = std::make_unique<Service>(options);
    service->register_kernel("Tool", reinterpret_cast<void*>(gpu::increment()), 0, 0, Lane::count);
    handle = service->find_kernel("Tool");
  }

  [[nodiscard]] bool is_learned() const { return handle.best().origin == Origin::Learned; }

  bool learn_on(Lane& lane) const {
    return eventually(
        [&] {
          for (int i = 0; i < 4; ++i) lane.launch(service->get_launch_configuration("Tool"));
          lane.wait();
          return is_learned();
        },
        {});
  }

  std::unique_ptr<Service> service;
  KernelHandle handle;
};

TEST_F(GpuLearning, RunsEachLaunchOnceSavesAndLeavesCuptiToAProfilerWhenItEnds) {
  start();
  Lane lane;
  ASSERT_TRUE(learn_on(lane));
  EXPECT_TRUE(lane.counted_every_launch_once());
  EXPECT_GT(lane.seen.size(), 10U);
  EXPECT_EQ(saved().at(0).kernels.at(0).bands.at(0).sizes, handle.best());
  service.reset();
  EXPECT_TRUE(is_cupti_free());
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(GpuLearning, EightStreamsLearnTheirOwnBandAndRunEachLaunchOnce) {
  start();
  std::vector<std::future<bool>> threads(8);
  for (std::future<bool>& thread : threads) {
    thread = std::async(std::launch::async, [this] {
      Lane lane;
      return learn_on(lane) && learn_on(lane) && lane.counted_every_launch_once();
    });
  }
  for (std::future<bool>& thread : threads) EXPECT_TRUE(thread.get());
  EXPECT_THAT(saved().at(0).kernels.at(0).bands,
              ::testing::Contains(::testing::Field(&detail::Band::usage_start, 80)));
}

TEST_F(GpuLearning, ClusteringIsUnchanged) {
  const clustering::Calorimeter calorimeter = clustering::make_calorimeter();
  const std::vector<tools::Sample> samples = tools::make_samples(calorimeter, 8);
  options.output_sizes = false;
  for (const int threads : {1, 8}) {
    for (const bool overridden : {threads == 1, threads != 1}) {
      options.override_cooperative_groups = overridden;
      Service learning{options};
      clustering::register_kernels(learning, calorimeter);
      EXPECT_NO_THROW(tools::Crew(learning, calorimeter, samples, threads).check(300 * threads));
      learning.finalize();
      EXPECT_THAT(log.back(), says("what this run learned", "ClusterMoments[1]"));
    }
  }
}

TEST_F(GpuLearning, NeverWaitsForAKernelThatIsRunning) {
  start();
  Lane lane;
  const Lane other;
  gpu::Counters flag{};
  check(cudaMallocHost(&flag.values, sizeof(int)), "allocating");
  const auto hold = [&] {
    launchfit::cudart::launch(reinterpret_cast<const void*>(gpu::wait_for_flag()), 1, 1, &flag,
                              false, other.stream());
  };
  lane.launch(handle.lookup());
  *flag.values = 0;
  hold();
  for (int i = 0; i < 300; ++i) {
    lane.launch(handle.lookup());
    lane.wait();
  }
  service->finalize();
  // Long enough for tracing to stop.
  std::this_thread::sleep_for(std::chrono::milliseconds{100});
  lane.launch(handle.lookup());
  lane.wait();
  EXPECT_EQ(cudaStreamQuery(other.stream()), cudaErrorNotReady);
  *flag.values = 1;
  other.wait();
}

TEST_F(GpuLearning, WithCuptiHeldItSaysSoOnceAndLaunchStillLearns) {
  const Profiler profiler;
  if (!profiler.holds_cupti) GTEST_SKIP() << "CUPTI is not on the library path";
  start();
  Lane lane;
  for (int i = 0; i < 200; ++i) lane.launch(service->get_launch_configuration("Tool"));
  EXPECT_EQ(lane.seen.size(), 1U);
  EXPECT_TRUE(eventually(
      [&] {
        lane.launch_through(handle);
        lane.wait();
        return is_learned();
      },
      {}));
  EXPECT_GT(lane.seen.size(), 10U);
  EXPECT_TRUE(lane.counted_every_launch_once());
  EXPECT_THAT(log, ElementsAre(says("profiler", "KernelHandle::launch")));
}

/// Records kernels as a profiler does that never subscribes. There can be one in a process.
class ActivityProfiler {
 public:
  static void start() {
    const auto lend = [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
      *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes = 1U << 16U));
      *most_records = 0;
    };
    const auto take = [](void*, unsigned, std::uint8_t* buffer, std::size_t, std::size_t used) {
      for (const int* kind = nullptr;
           used > 0 && call("cuptiActivityGetNextRecord", buffer, used, &kind) == 0;) {
        if (*kind == kernel_records) ++kernels_;
      }
      std::free(buffer);
    };
    call("cuptiActivityRegisterCallbacks", +lend, +take);
    call("cuptiActivityEnable", kernel_records);
  }

  static int kernels() {
    call("cuptiActivityFlushAll", 1);
    return kernels_;
  }

 private:
  template <typename... Arguments>
  static int call(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(find_in_cupti(name))(arguments...);
  }

  static constexpr int kernel_records = 10;  // CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
  static inline std::atomic<int> kernels_{0};
};

// NOLINTNEXTLINE(misc-multiple-inheritance): this is how GoogleTest gives a fixture a parameter.
class GpuSharingCupti : public GpuLearning, public ::testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(GpuProfilerFirst, GpuSharingCupti, ::testing::Bool());

TEST_P(GpuSharingCupti, AProfilerThatDoesNotSubscribeLosesNoKernel) {
  if (find_in_cupti("cuptiSubscribe") == nullptr)
    GTEST_SKIP() << "CUPTI is not on the library path";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto in_a_fresh_process = [this] {
    Lane lane;
    if (GetParam()) ActivityProfiler::start();
    start();
    while (!GetParam() && lane.seen.size() < 2) {
      lane.launch(handle.lookup());
      lane.wait();
    }
    if (!GetParam()) ActivityProfiler::start();
    for (int i = 0; i < 2000; ++i) {
      lane.launch(handle.lookup());
      lane.wait();
      if (i == 1000) std::this_thread::sleep_for(std::chrono::milliseconds{200});
      if (i == 1500) service->finalize();
    }
    service.reset();
    for (int i = 0; i < 100; ++i) lane.launch(linear(8, 256));
    lane.wait();
    std::fprintf(stderr, "%d kernels; %s\n", ActivityProfiler::kernels(),
                 ::testing::PrintToString(log).c_str());
    std::_Exit(ActivityProfiler::kernels() >= 2100 ? 0 : 1);
  };
  EXPECT_EXIT(in_a_fresh_process(), ::testing::ExitedWithCode(0), "a profiler is using");
}

TEST_F(GpuLearning, ACaptureGetsTheBestSizeAndOneNodeWhileAnotherThreadLearns) {
  options.usage = 0;
  options.output_sizes = false;
  for (const bool with_events : {false, true}) {
    service.reset();
    const auto profiler = with_events ? std::make_unique<Profiler>() : nullptr;
    start();
    Lane learning;
    Lane capturing;
    // Nothing waits for timing to start.
    while (learning.seen.size() < 2) {
      learning.launch_through(handle);
      learning.wait();
    }
    cudaGraph_t graph = capturing.capture([&] {
      std::thread{[&] {
        cudaSetDevice(0);
        for (int i = 0; i < 20; ++i) learning.launch_through(handle);
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
      }}.join();
      const Launch best = handle.best();
      EXPECT_EQ(handle.lookup(), best);
      capturing.launch_through(handle);
      EXPECT_THAT(capturing.seen, ElementsAre(std::pair{best.grid_x, best.block_x}));
    });
    std::size_t nodes = 0;
    cudaGraphGetNodes(graph, nullptr, &nodes);
    EXPECT_EQ(nodes, 1U);
    EXPECT_GT(learning.seen.size(), 5U);
    EXPECT_TRUE(learning.counted_every_launch_once());
  }
}

TEST_F(GpuLearning, GraphsThatAreBeingReplayedOutliveIt) {
  Lane replaying;
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable,
                             replaying.capture([&] { replaying.launch(linear(8, 256)); })),
        "instantiating");
  start();
  {
    const std::jthread replayer{[&](const std::stop_token& stop) {
      for (;
           !stop.stop_requested() && cudaGraphLaunch(executable, replaying.stream()) == cudaSuccess;
           ++replaying.launches) {
        cudaStreamSynchronize(replaying.stream());
      }
    }};
    Lane lane;
    EXPECT_TRUE(learn_on(lane));
    service.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
  EXPECT_TRUE(replaying.counted_every_launch_once());
  cudaGraphExecDestroy(executable);
}

TEST_F(GpuLearning, StartsAndStopsManyTimesUnderLaunchingThreads) {
  options.output_sizes = false;
  start();
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[](const std::stop_token& stop) {
      Lane lane;
      for (; !stop.stop_requested(); lane.wait()) lane.launch(linear(264, 1024));
      EXPECT_TRUE(lane.counted_every_launch_once());
    }};
  }
  for (int round = 0; round < 25; ++round) {
    start();
    std::ignore = handle.lookup();
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    service->finalize();
  }
  service.reset();
  EXPECT_THAT(log, Not(::testing::Contains(says("cannot trace"))));
}

}  // namespace
}  // namespace launchfit::test
