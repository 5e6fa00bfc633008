// A warm look-up neither allocates nor locks. The linker sends this program's calls of operator new
// and pthread_mutex_lock through the counters here.

#include <pthread.h>

#include "tests/support/rig.hpp"
#include "tests/support/wrapped_calls.hpp"

namespace {
thread_local int allocations = 0;
thread_local int locks = 0;
}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void* __real__Znwm(std::size_t bytes);
int __real_pthread_mutex_lock(pthread_mutex_t* mutex);

void* __wrap__Znwm(std::size_t bytes) {
  ++allocations;
  return __real__Znwm(bytes);
}

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  ++locks;
  return __real_pthread_mutex_lock(mutex);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace launchfit::test {
namespace {

class Warm : public WithService {
 protected:
  void SetUp() override { skip_if_libraries_are_shared(); }
};

TEST_F(Warm, LookUpsNeitherAllocateNorLock) {
  constexpr const char* name = "ANameTooLongForAShortString";
  input({entry({{band(0, 49, 7, 64), band(50, 100, 9, 64)}}, name)});
  for (const std::size_t gpus : {1U, 2U}) {
    devices.resize(gpus, slice("Small", 16));
    restart();
    service().register_kernel(name, &light, 0, 0, 0);
    const KernelHandle tiled = add(bounded, {.coverage = Coverage::ThreadPerItem, .dimensions = 2});
    const auto cost_of_a_round = [&](int size) {
      allocations = locks = 0;
      for (int i = 0; i < 40; ++i) {
        chosen_device = i % static_cast<int>(gpus);
        service().set_usage(i % 3 * 40);
        service().get_launch_configuration(name, 0, 1000 * i);
        std::ignore = service().find_kernel(name).lookup(size, 1000 * i);
        std::ignore = tiled.lookup({size, i});
        std::ignore = service().handle_of(reinterpret_cast<void (*)()>(&light)).lookup(size);
      }
      return std::pair{allocations, locks};
    };
    EXPECT_THAT(cost_of_a_round(100), ::testing::Pair(::testing::Gt(0), ::testing::Gt(0)));
    EXPECT_EQ(cost_of_a_round(100'000), std::pair(0, 0)) << gpus << " GPUs";
  }
}

TEST_F(Warm, ALearnedSizeTakesNoLockBetweenItsChecks) {
  options.learn = true;
  options.usage = 0;
  input({entry({{band(0, 100, 7, 64, Origin::Learned)}})});
  const KernelHandle handle = add(light, KernelLimits{});
  const auto look_up = [&] {
    handle.launch(nullptr, {}, 0, [](const Launch& launch) { EXPECT_EQ(launch.grid_x, 7); });
  };
  look_up();
  look_up();
  allocations = locks = 0;
  for (int i = 0; i < 10; ++i) look_up();
  EXPECT_EQ(std::pair(allocations, locks), std::pair(0, 0));
}

}  // namespace
}  // namespace launchfit::test
