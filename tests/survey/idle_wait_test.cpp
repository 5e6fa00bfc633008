#include <unistd.h>

#include "survey/capture/snapshot.hpp"
#include "tests/service/driver/fake_driver.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"

namespace launchfit::test {
namespace {

// The stand-in driver has no cuCtxRecordEvent, like those before CUDA 12.5.
TEST(IdleWait, GivesUpOnWorkThatDoesNotEnd) {
  const auto run = [] {
    ::alarm(60);
    const detail::CudaDriver& driver = detail::CudaDriver::get();
    const detail::DeviceScope scope{driver, driver.devices.front()};
    fake::set_busy(true);
    EXPECT_FALSE(detail::wait_until_idle(std::chrono::milliseconds{20}));
    fake::set_busy(false);
    EXPECT_TRUE(detail::wait_until_idle(std::chrono::seconds{50}));
  };
  EXPECT_EQ(in_child(run), 0);
}

}  // namespace
}  // namespace launchfit::test
