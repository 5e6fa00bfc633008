// The small helpers of the public headers.

#include <launchfit/dim3.hpp>
#include <launchfit/version.hpp>
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

using Interfaces = WithService;

TEST_F(Interfaces, SizesGoToDim3AndBack) {
  const LaunchConfiguration sizes{7, 6, 5, 32, 4, 2};
  const dim3 grid = grid_of(sizes);
  const dim3 block = block_of(sizes);
  EXPECT_EQ(std::tuple(grid.x, grid.y, grid.z, block.x, block.y, block.z),
            std::tuple(7U, 6U, 5U, 32U, 4U, 2U));
  EXPECT_EQ(configuration_of(grid, block), sizes);
}

TEST_F(Interfaces, TheVersionsNumbersAndTextAgree) {
  EXPECT_EQ(std::to_string(LAUNCHFIT_VERSION_MAJOR) + "." +
                std::to_string(LAUNCHFIT_VERSION_MINOR) + "." +
                std::to_string(LAUNCHFIT_VERSION_PATCH),
            LAUNCHFIT_VERSION_STRING);
}

TEST_F(Interfaces, SharedBytesTakeAnyIntegerThatFits) {
  const KernelHandle handle = service().add_kernel("Tool", 0, reinterpret_cast<void (*)()>(&light));
  EXPECT_EQ(handle.lookup(1000, SharedBytes{100 * sizeof(float)}).shared_bytes, 400);
  EXPECT_THROW(SharedBytes{-1}, ArgumentError);
  EXPECT_THROW(SharedBytes{std::size_t{1} << 32U}, ArgumentError);
}

TEST_F(Interfaces, TextIsAStringWhetherOrNotItIsConst) {
  std::string text = "fast";
  EXPECT_EQ(Value{text.data()}.text(), "fast");
}

TEST_F(Interfaces, AHostOfAnotherLayoutIsRefusedBeforeAnyCall) {
  IKernelSizeOptimizer& host = service();
  host.check_layout();
  // The layout's number follows the pointer to the virtual functions.
  auto* const layout = reinterpret_cast<std::byte*>(&host) + sizeof(void*);
  *layout ^= std::byte{1};
  const auto kernel = reinterpret_cast<void (*)()>(&light);
  EXPECT_THAT(thrown<ArgumentError>([&] { host.check_layout(); }), says("rebuild the plugin"));
  EXPECT_THROW(host.add_kernel("Tool", 0, kernel), ArgumentError);
  EXPECT_THROW(host.register_kernel("Tool", &light, 0, 0, 0), ArgumentError);
  EXPECT_THROW(std::ignore = host.handle_of(kernel), ArgumentError);
  EXPECT_THROW(std::ignore = host.find_variant("Tool"), ArgumentError);
  *layout ^= std::byte{1};
  EXPECT_THROW(std::ignore = host.find_kernel("Tool"), UnknownKernelError);
}

}  // namespace
}  // namespace launchfit::test
