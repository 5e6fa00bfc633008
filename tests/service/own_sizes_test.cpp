// Kernels that are registered with the sizes that the program uses today.

#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

class OwnSizes : public WithService {
 protected:
  KernelHandle add_with(DescribedKernel& kernel, const LaunchConfiguration& own,
                        const KernelLimits& limits = {}) {
    return service().add_kernel("Tool", 0, reinterpret_cast<void (*)()>(&kernel), limits, own);
  }
};

TEST_F(OwnSizes, AreServedAndCutToTheProblem) {
  const KernelHandle handle = add_with(light, {.grid_x = 100, .block_x = 96});
  EXPECT_EQ(handle.lookup(), linear(100, 96));
  EXPECT_EQ(handle.lookup().origin, Origin::Program);
  EXPECT_EQ(handle.lookup(1 << 30), linear(100, 96));
  EXPECT_EQ(handle.lookup(960), linear(10, 96));
  EXPECT_EQ(service().get_launch_configuration("Tool"), linear(100, 96));
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(OwnSizes, WithNoGridItFollowsTheProblemWithinTheLimits) {
  const LaunchConfiguration own{.block_x = 256};
  const KernelHandle handle = add_with(light, own);
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(handle.lookup(), linear(1056, 256));
    EXPECT_EQ(handle.lookup(256'000'001), linear(1'000'001, 256));
    EXPECT_EQ(handle.lookup(0), linear(1, 256));
  }
  EXPECT_EQ(add_with(light, own, {.max_grid = 5000}).lookup(1 << 30), linear(5000, 256));
  EXPECT_EQ(add_with(light, own, {.cooperative = true}).lookup(1 << 30), linear(1056, 256));
  EXPECT_EQ(add_with(light, linear(7, 96), {.coverage = Coverage::ThreadPerItem}).lookup(9601),
            linear(101, 96));
  const KernelHandle tiled = add_with(light, {.block_x = 16, .block_y = 8}, {.dimensions = 2});
  EXPECT_EQ(tiled.lookup({160, 800}), (LaunchConfiguration{10, 100, 1, 16, 8, 1}));
}

TEST_F(OwnSizes, ABandComesFirstButANoteOfTheOccupancySizeDoesNot) {
  add(light, KernelLimits{});
  service().initialize_CUDA();
  service().finalize();
  options.kernel_size_input = {options.output_file};
  light.registers = 64;
  restart();
  EXPECT_EQ(add_with(light, linear(100, 96)).lookup(), linear(100, 96));

  input({entry({{band(0, 100, 7, 64)}})});
  restart();
  EXPECT_EQ(add_with(light, linear(100, 96)).lookup(), linear(7, 64));
}

TEST_F(OwnSizes, ThatBreakTheDeclaredLimitsAreRefused) {
  const auto refusal = [this](const LaunchConfiguration& own, const KernelLimits& limits) {
    return thrown<ArgumentError>([&] { add_with(light, own, limits); });
  };
  EXPECT_THAT(refusal({}, {}), says("\"Tool\"", "own sizes", "below 1"));
  EXPECT_THAT(refusal(linear(-1, 64), {}), says("below 1"));
  EXPECT_THAT(refusal(linear(1, 100), {}), says("multiple of 32"));
  EXPECT_THAT(refusal(linear(1, 2048), {}), says("1024"));
  EXPECT_THAT(refusal(linear(9, 64), {.max_grid = 8}), says("max_grid"));
  EXPECT_THAT(refusal({1, 1, 1, 32, 2, 1}, {}), says("2-D"));
  EXPECT_THROW(std::ignore = service().find_kernel("Tool"), UnknownKernelError);
}

TEST_F(OwnSizes, ThatThisGpuCannotRunGiveWayWithAWarning) {
  EXPECT_EQ(add_with(bounded, linear(10, 512)).lookup(), linear(528, 256));
  EXPECT_THAT(log, ElementsAre(says("not served its own sizes", "limit of 256")));
}

TEST_F(OwnSizes, ChangeTheDigest) {
  add_with(light, linear(100, 96));
  const std::string first = service().digest();
  add_with(light, linear(100, 128));
  EXPECT_NE(service().digest(), first);
}

}  // namespace
}  // namespace launchfit::test
