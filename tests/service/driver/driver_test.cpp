// The service's real CUDA code on a fake driver. The driver starts once in a process, so each test
// runs in a child of this one, which never starts it.

#include <cuda.h>

#include <thread>

#include "tests/service/driver/fake_driver.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

class Driver : public WithOptions {
 protected:
  Driver() { service.register_kernel("Tool", &kernel, 0, Service::CooperativeLaunch, 0); }

  static void in_new_process(const std::function<void()>& body) { EXPECT_EQ(in_child(body), 0); }

  fake::Kernel kernel;
  Service service{options};
};

TEST_F(Driver, IsNotCalledBeforeAForkAndServesEachChild) {
  input({entry({{band(0, 100, 7, 64)}}, "Tool", "Fake 0")});
  Service parent{options};
  parent.initialize();
  parent.register_kernel("Tool", &kernel, 0, 0, 0);
  const KernelHandle handle = parent.find_kernel("Tool");
  EXPECT_FALSE(parent.should_use_minimal_kernel_sizes());
  EXPECT_TRUE(parent.finalize());
  EXPECT_EQ(fake::calls(), 0);
  for (int worker = 0; worker < 2; ++worker) {
    in_new_process([&] {
      EXPECT_EQ(handle.lookup(), linear(7, 64));
      EXPECT_GT(fake::calls(), 0);
    });
  }
}

TEST_F(Driver, LearningAndNvmlWaitForTheForkToo) {
  options.learn = true;
  options.usage = UsageSource::Nvml;
  in_new_process([&] {
    Service parent{options};
    parent.initialize();
    parent.register_kernel("Tool", &kernel, 0, 0, 0);
    EXPECT_FALSE(fake::has_started());
    in_new_process([&] { EXPECT_EQ(parent.usage(), 40); });
  });
}

TEST_F(Driver, NvmlFindsEachGpuByItsUuidAndASliceIsUnknown) {
  in_new_process([&] {
    options.usage = UsageSource::Nvml;
    const Service sharing{options};
    EXPECT_EQ(sharing.usage(), 40);
    fake::set_device(1);
    for (int repeat = 0; repeat < 2; ++repeat) EXPECT_EQ(sharing.usage(), std::nullopt);
    EXPECT_THAT(log, ElementsAre(says("GPU 1 is unknown", "Not Supported")));
  });
}

TEST_F(Driver, NvmlCountsTheClientsOfMps) {
  const Variable mps{"CUDA_MPS_PIPE_DIRECTORY", folder.path()};
  options.usage = UsageSource::Nvml;
  in_new_process([&] { EXPECT_EQ(Service{options}.usage(), 75); });
}

TEST_F(Driver, AForkAfterOurFirstLookUpGetsANamedError) {
  in_new_process([&] {
    const KernelHandle handle = service.find_kernel("Tool");
    EXPECT_EQ(handle.lookup(), linear(264, 1024));
    in_new_process([&] {
      EXPECT_THAT(thrown<ForkError>([&] { return handle.lookup(); }), says("fork before"));
      EXPECT_THROW(service.get_launch_configuration("Tool"), ForkError);
      EXPECT_THROW(Service{options}.initialize_CUDA(), ForkError);
    });
    EXPECT_EQ(handle.lookup(), linear(264, 1024));
  });
}

TEST_F(Driver, AForkAfterTheHostStartedCudaGetsANamedError) {
  in_new_process([&] {
    cuInit(0);
    in_new_process([&] { EXPECT_THROW(service.initialize_CUDA(), ForkError); });
  });
}

TEST_F(Driver, AForkInTheMiddleOfRegistrationsLeavesTheChildAWholeTable) {
  std::atomic<int> registered{0};
  std::atomic<int> wanted{0};
  const std::jthread registrar{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (registered == wanted) continue;
      service.register_kernel(std::to_string(registered), &kernel, 0, 0, 0);
      ++registered;
    }
  }};
  for (int fork = 0; fork < 20; ++fork) {
    const int before = wanted.fetch_add(500);
    while (registered <= before) std::this_thread::yield();
    in_new_process([&] {
      EXPECT_NO_THROW(std::ignore = service.find_kernel(std::to_string(registered - 1)));
      EXPECT_NO_THROW(service.register_kernel("Tool", &kernel, 0, Service::CooperativeLaunch, 0));
    });
  }
}

TEST_F(Driver, AnswersForTheThreadsDeviceAndLeavesItCurrent) {
  in_new_process([&] {
    for (const int device : {-1, 1, 0, 1}) {
      fake::set_device(device);
      EXPECT_EQ(service.get_launch_configuration("Tool"), linear(device == 1 ? 32 : 264, 1024));
      EXPECT_EQ(service.find_kernel("Tool").on_device(1).lookup({}, 1000 + device * 200).grid_x,
                32);
      EXPECT_EQ(fake::device(), device);
    }
    ASSERT_TRUE(service.finalize());
    EXPECT_EQ(saved().at(1).device.sm_count, 16);
  });
}

TEST_F(Driver, RaisesTheSharedMemoryAllowanceOnlyWhenNeeded) {
  in_new_process([&] {
    service.get_launch_configuration("Tool", 0, 49'152);
    EXPECT_EQ(kernel.shared_allowance, 49'152);
    EXPECT_EQ(service.get_launch_configuration("Tool", 0, 49'153), linear(264, 1024));
    EXPECT_EQ(kernel.shared_allowance, 232'448);
  });
}

TEST_F(Driver, AForeignPointerSaysHowToLinkAndLeavesTheHostsErrorAsItWas) {
  kernel.known_to_runtime = false;
  in_new_process([&] {
    for (const int pending : {0, 9}) {
      fake::pending_error() = pending;
      EXPECT_THAT(thrown<DeviceError>([&] { return service.get_launch_configuration("Tool"); }),
                  says("kernel 0 of \"Tool\"", "-cudart shared"));
      EXPECT_EQ(fake::pending_error(), pending);
    }
  });
}

TEST_F(Driver, AWarmHandleForOneDeviceMakesNoCall) {
  in_new_process([&] {
    const KernelHandle handle = service.find_kernel("Tool").on_device(1);
    EXPECT_EQ(handle.lookup(), linear(32, 1024));
    // It is warm only once the kernel's code has loaded, which the first look-up may not wait for.
    EXPECT_TRUE(eventually([&] {
      const int before = fake::calls();
      EXPECT_EQ(handle.lookup(2048), linear(2, 1024));
      return fake::calls() == before;
    }));
  });
}

}  // namespace
}  // namespace launchfit::test
