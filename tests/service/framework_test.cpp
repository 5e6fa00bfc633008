// A framework's own service class, as examples/framework writes it. This file is compiled alone,
// since others include <launchfit/atlas.hpp>, which gives the class's name to launchfit::Service.

#include "examples/framework/optimizer_service.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): the two bases share only an interface.
class Forwarder final : public IGPUKernelSizeOptimizerSvc, public ForwardingOptimizer {
 public:
  explicit Forwarder(Service& service) : service_(service) {}
  void initialize() override {}
  void initialize_CUDA() override {}
  bool finalize() override { return true; }

 private:
  [[nodiscard]] IKernelSizeOptimizer& optimizer() const override { return service_; }
  Service& service_;
};

using Framework = WithService;

TEST_F(Framework, ItsServiceAnswersEveryCallAsTheOneInsideDoes) {
  options.use_minimal_kernel_sizes = true;
  options.override_cooperative_groups = true;
  detail::Entry tuned = entry({}, "Tuned");
  tuned.variants.push_back({.parameters = {{"unroll", 4}}});
  input({tuned});
  Forwarder forwarder{service()};
  IGPUKernelSizeOptimizerSvc& optimizer = forwarder;

  optimizer.register_kernel(std::string{"Tool"}, &light, 0, 0, 2048);
  EXPECT_EQ(optimizer.get_launch_configuration("Tool"), linear(2, 1024));
  EXPECT_EQ(optimizer.find_kernel("Tool").lookup(), service().find_kernel("Tool").lookup());
  EXPECT_EQ(optimizer.handle_of(reinterpret_cast<void (*)()>(&bounded)).lookup(), linear(528, 256));
  EXPECT_TRUE(optimizer.find_variant("Tuned").has_value());
  EXPECT_TRUE(optimizer.should_use_minimal_kernel_sizes());
  EXPECT_FALSE(optimizer.can_use_cooperative_groups());
  EXPECT_TRUE(optimizer.can_use_dynamic_parallelism());
}

TEST_F(Framework, TheExamplesServiceTakesItsOptionsWhenItIsInitialized) {
  GPUKernelSizeOptimizerSvc own;
  const IGPUKernelSizeOptimizer& optimizer = own;
  EXPECT_THROW(std::ignore = optimizer.should_use_minimal_kernel_sizes(), Error);
  own.options = options;
  own.options.use_minimal_kernel_sizes = true;
  own.initialize();
  EXPECT_TRUE(optimizer.should_use_minimal_kernel_sizes());
  EXPECT_TRUE(own.finalize());
}

}  // namespace
}  // namespace launchfit::test
