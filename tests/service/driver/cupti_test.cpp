// When the service attaches to CUPTI, and how it shares it. Each test runs in a child.

#include <cupti.h>
#include <unistd.h>

#include <thread>

#include "tests/service/driver/fake_cupti.hpp"
#include "tests/service/driver/fake_driver.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

using namespace std::chrono_literals;

struct CountingSink final : detail::ITraceSink {
  void on_launch(std::uint32_t /*id*/, detail::KernelId /*kernel*/,
                 const LaunchConfiguration& /*sizes*/) override {
    ++launches;
  }
  void on_records(const std::vector<detail::LaunchRecord>& more) override {
    records += more.size();
  }

  int launches = 0;
  std::size_t records = 0;
};

int profiled_kernels = 0;

void start_a_profiler_that_does_not_subscribe() {
  const auto lend = [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* /*most_records*/) {
    *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes = 1U << 16U));
  };
  const auto take = [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                       std::size_t used) {
    for (CUpti_Activity* record = nullptr;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
      if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ++profiled_kernels;
    }
    std::free(buffer);
  };
  cuptiActivityRegisterCallbacks(lend, take);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

class Cupti : public WithOptions {
 protected:
  Cupti() {
    options.learn = true;
    options.learn_budget = 100;
  }

  static void in_new_process(const std::function<void()>& body) { EXPECT_EQ(in_child(body), 0); }

  void start_tracing(Service& service) {
    service.register_kernel("Tool", &kernel, 0, 0, 0);
    service.get_launch_configuration("Tool");
    ASSERT_TRUE(eventually([] { return fake::cupti().records_kernels.load(); }));
  }

  static std::string refusal() { return thrown<DeviceError>(detail::make_cupti_tracer); }

  fake::Kernel kernel;
  CountingSink sink;
};

TEST_F(Cupti, AttachesBeforeCudaStartsAndAgainOnEachSideOfAFork) {
  in_new_process([&] {
    Service service{options};
    EXPECT_EQ(fake::cupti().attached_in, ::getpid());
    for (int worker = 0; worker < 2; ++worker) {
      in_new_process([&] {
        EXPECT_EQ(fake::cupti().attached_in, ::getpid());
        EXPECT_FALSE(fake::has_started());
        start_tracing(service);
      });
    }
    start_tracing(service);
    in_new_process([&] { EXPECT_THROW(service.get_launch_configuration("Tool"), ForkError); });
  });
}

TEST_F(Cupti, AfterALateAttachTurnsRecordsOnForTheFirstTimeWhileTheHostIsQuiet) {
  for (const bool has_started : {false, true}) {
    in_new_process([&] {
      if (has_started) cuInit(0);
      const Service service{options};
      EXPECT_EQ(fake::cupti().has_recorded_kernels, has_started);
      EXPECT_FALSE(fake::cupti().records_kernels);
    });
  }
}

TEST_F(Cupti, AForkLeavesItToAProfilerThatCameAfterTheService) {
  in_new_process([&] {
    std::make_unique<Service>(options).reset();
    CUpti_SubscriberHandle profiler = nullptr;
    ASSERT_EQ(cuptiSubscribe(&profiler, nullptr, nullptr), CUPTI_SUCCESS);
    in_new_process([] {});
    EXPECT_TRUE(fake::cupti().is_subscribed);
  });
}

TEST_F(Cupti, StaysOutOfAHostWhoseOtherThreadsAreBusy) {
  in_new_process([&] {
    cuInit(0);
    const std::jthread busy{[](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    }};
    EXPECT_THAT(refusal(), says("other threads were busy", "before starting CUDA"));
    EXPECT_EQ(fake::cupti().attached_in, 0);
  });
}

TEST_F(Cupti, StaysOutWhileAKernelRuns) {
  in_new_process([&] {
    cuInit(0);
    fake::set_busy(true);
    EXPECT_THAT(refusal(), says("the GPU was busy"));
    EXPECT_EQ(fake::cupti().attached_in, 0);
    fake::set_busy(false);
    EXPECT_NO_THROW(detail::make_cupti_tracer());
  });
}

TEST_F(Cupti, GoesQuietWithoutDetachingAndIsLeftToAProfilerAtTheEnd) {
  in_new_process([&] {
    auto tracer = detail::make_cupti_tracer();
    for (int round = 0; round < 2; ++round) {
      tracer->start(sink);
      // More than there once was room for.
      for (int i = 0; i < 30'000; ++i) fake::launch_kernel();
      tracer->poll({});
      tracer->stop();
      EXPECT_FALSE(fake::cupti().records_kernels);
      fake::launch_kernel();
    }
    EXPECT_EQ(std::pair(sink.launches, sink.records), std::pair(60'000, std::size_t{60'000}));
    EXPECT_TRUE(fake::cupti().is_subscribed);
    tracer.reset();
    EXPECT_FALSE(fake::cupti().is_subscribed);
  });
}

TEST_F(Cupti, HoldsNoBufferThatCouldSwallowALaterProfilersRecords) {
  in_new_process([&] {
    cuInit(0);
    Service service{options};
    EXPECT_EQ(fake::cupti().buffers_held, 0);
    start_tracing(service);
    service.finalize();
    while (fake::cupti().records_kernels) fake::launch_kernel();
    EXPECT_TRUE(eventually([] { return fake::cupti().buffers_held == 0; }));
  });
}

TEST_F(Cupti, FlushesWhatOtherThreadsHaveLaunched) {
  in_new_process([&] {
    const auto tracer = detail::make_cupti_tracer();
    tracer->start(sink);
    std::thread{[] { fake::launch_kernel(); }}.join();
    tracer->poll({});
    EXPECT_EQ(sink.records, 1U);
    tracer->stop();
  });
}

TEST_F(Cupti, KeepsABufferThatComesBackWhileItIsStillBeingWritten) {
  in_new_process([&] {
    fake::cupti().returns_buffers_during_dumps = true;
    const auto tracer = detail::make_cupti_tracer();
    tracer->start(sink);
    tracer->stop();
    EXPECT_GT(fake::cupti().flushes, 0);
  });
}

TEST_F(Cupti, UsesLargerBuffersWhereTimesMayWait) {
  in_new_process([&] {
    const auto tracer = detail::make_cupti_tracer();
    tracer->start(sink);
    const auto buffers_for = [&](std::chrono::microseconds delay) {
      for (int round = 0; round < 2; ++round) {
        tracer->poll(delay);
        for (int i = 0; i < 1000; ++i) fake::launch_kernel();
      }
      return fake::cupti().buffers_held.load();
    };
    EXPECT_GE(buffers_for(20us), 200);
    EXPECT_LE(buffers_for(2ms), 10);
    tracer->stop();
  });
}

TEST_F(Cupti, WaitsForALongKernelButNotWithEverMoreMemory) {
  in_new_process([&] {
    const auto tracer = detail::make_cupti_tracer();
    tracer->start(sink);
    fake::launch_kernel(false);
    std::this_thread::sleep_for(25ms);
    EXPECT_NO_THROW(tracer->poll({}));
    for (int i = 0; i < 200'000; ++i) fake::launch_kernel();
    tracer->poll({});
    EXPECT_FALSE(fake::cupti().records_kernels);
    fake::end_kernels();
    tracer->poll({});
    EXPECT_TRUE(fake::cupti().records_kernels);
    tracer->stop();
    EXPECT_TRUE(tracer->drain());
  });
}

TEST_F(Cupti, SeesCapturesWhileQuietAndOfKindsNewerThanItsHeaders) {
  in_new_process([&] {
    const auto tracer = detail::make_cupti_tracer();
    for (const char* begin : {"cuStreamBeginCapture_v2", "cuStreamBeginRecaptureToGraph"}) {
      fake::call_driver(begin);
      EXPECT_TRUE(tracer->thread_is_capturing()) << begin;
      fake::call_driver("cuStreamEndCapture");
      EXPECT_FALSE(tracer->thread_is_capturing());
    }
  });
}

TEST_F(Cupti, LeavesTheRecordsToAProfilerThatCameFirst) {
  in_new_process([&] {
    start_a_profiler_that_does_not_subscribe();
    const auto tracer = detail::make_cupti_tracer();
    EXPECT_THAT(thrown<DeviceError>([&] { tracer->start(sink); }), says("a profiler is using"));
    fake::launch_kernel();
    cuptiActivityFlushAll(0);
    EXPECT_EQ(profiled_kernels, 1);
  });
}

TEST_F(Cupti, DoesNotTurnOffTheRecordsOfAProfilerThatCameLater) {
  for (const bool notices_by_polling : {false, true}) {
    in_new_process([&] {
      const auto tracer = detail::make_cupti_tracer();
      tracer->start(sink);
      fake::launch_kernel();
      start_a_profiler_that_does_not_subscribe();
      fake::launch_kernel();
      std::this_thread::sleep_for(25ms);
      if (notices_by_polling) {
        EXPECT_THROW(tracer->poll({}), DeviceError);
      }
      tracer->stop();
      fake::launch_kernel();
      cuptiActivityFlushAll(0);
      EXPECT_EQ(profiled_kernels, 3);
      EXPECT_THROW(tracer->start(sink), DeviceError);
    });
  }
}

TEST_F(Cupti, IsLeftAloneAtExitByAServiceThatIsStillLearning) {
  for (const bool is_static : {false, true}) {
    in_new_process([&] {
      static std::optional<Service> destroyed_last;
      static Service* service = nullptr;
      std::thread{[&] {
        service = is_static ? &destroyed_last.emplace(options) : new Service{options};
      }}.join();
      start_tracing(*service);
      ASSERT_TRUE(eventually(
          [] {
            // Tracing stops if it gains nothing for long, and a look-up starts it again.
            if (!fake::cupti().records_kernels) service->get_launch_configuration("Tool");
            fake::launch_kernel();
            return fake::cupti().flushes >= 6 && fake::cupti().records_kernels;
          },
          {}));
      std::thread{[] {
        while (true) {
          fake::launch_kernel();
          std::this_thread::sleep_for(100us);
        }
      }}.detach();
      std::exit(0);
    });
  }
}

}  // namespace
}  // namespace launchfit::test
