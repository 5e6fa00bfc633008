// Look-ups while the driver holds back every call that needs a context to itself. A look-up that
// waited for one would never return.

#include <unistd.h>

#include <thread>

#include "tests/service/driver/fake_driver.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

class BusyHost : public WithOptions {
 protected:
  void while_busy(const std::function<void(Service&)>& body) {
    const auto run = [&] {
      ::alarm(60);
      Service service{options};
      fake::set_busy(true);
      body(service);
      fake::set_busy(false);
    };
    EXPECT_EQ(in_child(run), 0);
  }

  KernelHandle add(Service& service, const KernelLimits& limits = {}) {
    return service.add_kernel("Tool", 0, reinterpret_cast<void (*)()>(&kernel), limits);
  }

  fake::Kernel kernel;
};

TEST_F(BusyHost, AKernelIsSizedBeforeItsCodeIsLoadedAndIsLoadedLater) {
  input({entry({{band(0, 100, 1000, 128, Origin::Pinned)}}, "Tool", "Fake 0")});
  for (const bool learns : {false, true}) {
    options.learn = learns;
    while_busy([&](Service& service) {
      EXPECT_EQ(add(service).lookup({}, 4096), linear(1000, 128));
      EXPECT_FALSE(kernel.is_loaded);
      fake::set_busy(false);
      EXPECT_TRUE(eventually([&] { return kernel.is_loaded.load(); }));
    });
  }
}

TEST_F(BusyHost, ACooperativeKernelGetsAGridThatIsSureToFitUntilTheDriverCanTell) {
  input({entry({{band(0, 49, 1000, 128), band(50, 100, 500, 128)}}, "Tool", "Fake 0")});
  options.usage = 0;
  options.strict = true;
  while_busy([&](Service& service) {
    const KernelHandle handle = add(service, {.cooperative = true});
    EXPECT_EQ(handle.lookup(), linear(264, 1024));
    service.set_usage(50);
    EXPECT_EQ(handle.lookup(), linear(500, 128));
    service.set_usage(0);
    fake::set_busy(false);
    EXPECT_TRUE(eventually([&] { return handle.lookup() == linear(1000, 128); }));
    EXPECT_THAT(log, IsEmpty());
  });
}

TEST_F(BusyHost, SavingLoadsNoCodeThatItCanDoWithoutAndGivesUpOnTheRest) {
  while_busy([&](Service& service) {
    static fake::Kernel cooperative;
    add(service);
    service.register_kernel("Waiting", &cooperative, 0, Service::CooperativeLaunch, 0);
    EXPECT_TRUE(service.can_use_cooperative_groups());
    EXPECT_TRUE(service.finalize());
    EXPECT_THAT(saved(), ElementsAre(::testing::Field(&detail::Entry::tool, "Tool")));
    fake::set_busy(false);
    EXPECT_TRUE(eventually([&] { return cooperative.is_loaded.load(); }));
    EXPECT_FALSE(kernel.is_loaded);
  });
}

TEST_F(BusyHost, FrozenWaitsRatherThanEstimate) {
  input({entry({{band(0, 100, 1000, 128)}}, "Tool", "Fake 0")});
  options.frozen = true;
  while_busy([&](Service& service) {
    const std::jthread lull{[] {
      std::this_thread::sleep_for(std::chrono::milliseconds{100});
      fake::set_busy(false);
    }};
    EXPECT_EQ(add(service, {.cooperative = true}).lookup(), linear(1000, 128));
  });
}

}  // namespace
}  // namespace launchfit::test
