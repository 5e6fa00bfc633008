// Kernels that are known by their function alone.

#include <thread>

#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

class Unnamed : public WithService {
 protected:
  KernelHandle handle_of(DescribedKernel& kernel, const KernelLimits& limits = {}) {
    return service().handle_of(reinterpret_cast<void (*)()>(&kernel), limits);
  }
};

TEST_F(Unnamed, AreSavedAndServedByTheirSymbolsInAnyOrder) {
  input({entry({{band(0, 100, 7, 64)}}, "bounded()")});
  for (const bool is_light_first : {true, false}) {
    restart();
    if (is_light_first) handle_of(light);
    EXPECT_EQ(handle_of(bounded).lookup(), linear(7, 64));
    EXPECT_EQ(handle_of(light).lookup(), linear(264, 1024));
    service().finalize();
    EXPECT_THAT(log, IsEmpty());
  }
  ASSERT_EQ(saved().size(), 2U);
  EXPECT_EQ(saved().at(1).tool, "light()");
  EXPECT_EQ(saved().at(1).kernels.size(), 1U);
}

TEST_F(Unnamed, OtherLimitsOrAnotherFunctionOfTheSameNameStayApart) {
  bounded.symbol = light.symbol;
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(handle_of(light).lookup().block_x, 1024);
    EXPECT_EQ(handle_of(light, {.max_block = 128}).lookup().block_x, 128);
    EXPECT_EQ(handle_of(bounded).lookup().block_x, 256);
  }
  EXPECT_EQ(service().find_kernel("light()", 2).lookup().block_x, 256);
  EXPECT_THROW(std::ignore = service().find_kernel("light()", 3), UnknownKernelError);
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Unnamed, ThreadsThatComeAtOnceRegisterItOnce) {
  service();
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[this] { EXPECT_EQ(handle_of(light).lookup(), linear(264, 1024)); }};
  }
  threads.clear();
  EXPECT_THROW(std::ignore = service().find_kernel("light()", 1), UnknownKernelError);
}

TEST_F(Unnamed, TheLimitsOptionNamesThemBySymbol) {
  options.kernel_limits["light()[*]"].max_block = 64;
  EXPECT_EQ(handle_of(light).lookup().block_x, 64);
  EXPECT_EQ(handle_of(light).lookup().block_x, 64);
  EXPECT_THROW(std::ignore = service().find_kernel("light()", 1), UnknownKernelError);
}

TEST_F(Unnamed, ANullFunctionOrBadLimitsAreRefused) {
  EXPECT_THROW(std::ignore = service().handle_of(static_cast<void (*)()>(nullptr)), ArgumentError);
  EXPECT_THROW(handle_of(light, {.dimensions = 4}), ArgumentError);
}

}  // namespace
}  // namespace launchfit::test
