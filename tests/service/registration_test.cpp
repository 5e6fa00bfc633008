#include <thread>

#include <launchfit/atlas.hpp>
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace launchfit::test {
namespace {

using Registration = WithService;

TEST_F(Registration, TakesTheAtlasCalls) {
  IGPUKernelSizeOptimizer& optimizer = service();
  std::array<void*, 2> kernels{&light, &bounded};
  const std::array blocks{256, 128};
  const std::array<int, 2> grids{10, IGPUKernelSizeOptimizer::SpecialSizeHints::CooperativeLaunch};
  const std::array threads{5000, INT_MAX};
  optimizer.register_kernels("Pair", 2, kernels.data(), blocks.data(), grids.data(), threads.data(),
                             4);
  optimizer.register_kernel(std::string{"One"}, &light, 0, 0, 2048);

  const CUDAKernelLaunchConfiguration first = optimizer.get_launch_configuration("Pair", 4);
  EXPECT_EQ(first, linear(5, 1024));
  EXPECT_EQ(optimizer.get_launch_configuration(std::string{"Pair"}, 5), linear(528, 256));
  EXPECT_EQ(optimizer.get_launch_configuration("One"), linear(2, 1024));
  EXPECT_TRUE(optimizer.can_use_cooperative_groups());
  EXPECT_TRUE(optimizer.can_use_dynamic_parallelism());
  EXPECT_FALSE(optimizer.should_use_minimal_kernel_sizes());
  EXPECT_THAT(log, IsEmpty());
}

TEST_F(Registration, OptionsChangeTheCapabilities) {
  options.override_cooperative_groups = true;
  options.use_minimal_kernel_sizes = true;
  EXPECT_FALSE(service().can_use_cooperative_groups());
  EXPECT_TRUE(service().use_minimal_kernel_sizes());
}

TEST_F(Registration, NamesThatDifferInOneByteStayApart) {
  std::vector<std::string> names;
  for (std::size_t length = 1; length <= 25; ++length) {
    names.emplace_back(length, 'a');
    for (std::size_t at = 0; at < length; ++at) names.emplace_back(length, 'a')[at] = 'b';
  }
  bounded.registers = 16;
  int blocks = 0;
  for (const std::string& name : names)
    service().register_kernel(name, &bounded, 0, 0, 256 * ++blocks);
  blocks = 0;
  for (const std::string& name : names) {
    EXPECT_EQ(service().get_launch_configuration(name).grid_x, ++blocks) << name;
  }
}

TEST_F(Registration, AnUnknownKernelGivesZerosAndOneError) {
  for (const int index : {0, 1, 2, 5}) add(light, index);
  for (int repeat = 0; repeat < 3; ++repeat) {
    EXPECT_EQ(service().get_launch_configuration("Toll"), LaunchConfiguration{});
    EXPECT_EQ(service().get_launch_configuration("Tool", 3), LaunchConfiguration{});
    EXPECT_EQ(service().get_launch_configuration("Tool", -1), LaunchConfiguration{});
  }
  EXPECT_THAT(log, ElementsAre(says("\"Toll\"", "did you mean \"Tool\"?"),
                               says("kernel 3 of", "has 0 to 2, 5"), says("kernel -1 of")));
}

TEST_F(Registration, StrictAndTheTypedApiThrowForAnUnknownKernel) {
  EXPECT_THAT(thrown<UnknownKernelError>([&] { return service().find_kernel("Tool"); }),
              says("nor is any other"));
  options.strict = true;
  restart();
  EXPECT_THROW(service().get_launch_configuration("Tool"), UnknownKernelError);
}

TEST_F(Registration, ABadArgumentIsNamedAndRegistersNothing) {
  std::array<void*, 2> kernels{&light, &light};
  std::array<void*, 2> second_is_null{&light, nullptr};
  const std::array zeros{0, 0};
  const std::array negatives{0, -2};
  const int* const zero = zeros.data();
  const int* const negative = negatives.data();
  const auto refusal = [&](const char* name, int count, void** pointers, const int* blocks,
                           const int* grids, const int* threads, int offset) {
    return thrown<ArgumentError>(
        [&] { service().register_kernels(name, count, pointers, blocks, grids, threads, offset); });
  };
  EXPECT_THAT(refusal(nullptr, 2, kernels.data(), zero, zero, zero, 0), says("name is null"));
  EXPECT_THAT(refusal("T", -1, kernels.data(), zero, zero, zero, 0), says("\"T\"", "count is -1"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), zero, zero, zero, -1), says("offset", "-1"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), zero, zero, zero, INT_MAX), says("index 999999"));
  EXPECT_THAT(refusal("T", 2, nullptr, zero, zero, zero, 0), says("kernels is a null"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), nullptr, zero, zero, 0), says("blocksize_hints"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), zero, nullptr, zero, 0), says("gridsize_hints"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), zero, zero, nullptr, 0), says("max_total_threads"));
  EXPECT_THAT(refusal("T", 2, second_is_null.data(), zero, zero, zero, 0),
              says("kernel 1 is a null"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), negative, zero, zero, 0), says("block hint -2"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), zero, negative, zero, 0), says("grid hint -2"));
  EXPECT_THAT(refusal("T", 2, kernels.data(), zero, zero, negative, 0), says("threads -2"));
  EXPECT_THROW(std::ignore = service().find_kernel("T"), UnknownKernelError);
  EXPECT_THROW(service().get_launch_configuration(nullptr), ArgumentError);
}

TEST_F(Registration, BadLimitsAreNamed) {
  const auto refusal = [&](const KernelLimits& limits) {
    return thrown<ArgumentError>([&] { return add(light, limits); });
  };
  EXPECT_THAT(refusal({.block_multiple = 0}), says("block_multiple is 0"));
  EXPECT_THAT(refusal({.max_block = 16}), says("max_block is 16"));
  EXPECT_THAT(refusal({.shared_bytes_per_thread = -1}), says("shared_bytes_per_thread"));
  EXPECT_THAT(refusal({.dimensions = 4}), says("dimensions is 4"));
}

TEST_F(Registration, RepeatingIsSilentAndReplacingWarns) {
  const KernelHandle first = add(light, KernelLimits{});
  add(light, KernelLimits{});
  EXPECT_THAT(log, IsEmpty());
  add(bounded);
  EXPECT_THAT(log, ElementsAre(says("registered again as another function")));
  EXPECT_EQ(lookup().block_x, 256);
  EXPECT_EQ(first.lookup().block_x, 1024);
}

TEST_F(Registration, SixteenThreadsRegisterLookUpAndSaveAtOnce) {
  constexpr int kernels = 40;
  devices.push_back(slice("Small", 16));
  input({entry({{band(0, 100, 7, 64), band(0, 100, 7, 2048)}})});
  service();
  const auto work = [&](int thread) {
    chosen_device = thread % 2;
    const std::string own = "Own" + std::to_string(thread);
    for (int index = 0; index < kernels; ++index) {
      add(light, index);
      service().register_kernel(own + "/" + std::to_string(index), &bounded, 0, 0, 0);
      const LaunchConfiguration on_h100 = index == 0 ? linear(7, 64) : linear(264, 1024);
      EXPECT_EQ(lookup(index, 200 * thread), chosen_device == 0 ? on_h100 : linear(32, 1024));
      EXPECT_EQ(service().get_launch_configuration("Missing"), LaunchConfiguration{});
      if (thread % 4 == 0 && index == 2 * thread) {
        EXPECT_TRUE(service().finalize());
      }
    }
  };
  {
    std::vector<std::jthread> threads(16);
    for (int i = 0; std::jthread & thread : threads) thread = std::jthread{work, i++};
  }
  EXPECT_THAT(log, ::testing::UnorderedElementsAre(says("limit of 1024"), says("\"Small\""),
                                                   says("\"Missing\"")));
  ASSERT_TRUE(service().finalize());
  EXPECT_EQ(saved().size(), 2U * (1 + 16 * kernels));
}

using Logging = WithService;

TEST_F(Logging, GoesToStandardErrorUnlessRedirectedOrOff) {
  const auto printed = [&] {
    restart();
    ::testing::internal::CaptureStderr();
    service().get_launch_configuration("Missing");
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(printed(), "");
  options.log_sink = [](LogLevel, std::string_view) { throw std::runtime_error("a broken sink"); };
  EXPECT_EQ(printed(), "");
  options.log_sink = [](LogLevel level, std::string_view) { throw level; };
  EXPECT_EQ(printed(), "");
  options.log_sink = nullptr;
  EXPECT_THAT(printed(), ::testing::StartsWith("[launchfit] error: kernel 0 of \"Missing\""));
  options.log_level = LogLevel::Off;
  EXPECT_EQ(printed(), "");
}

TEST_F(Logging, ASinkMayCallTheService) {
  add(light);
  options.log_sink = [&](LogLevel, std::string_view text) {
    add(light);
    log.emplace_back(text);
  };
  restart();
  service().get_launch_configuration("Missing");
  EXPECT_THAT(log, ElementsAre(says("Missing")));
  EXPECT_EQ(lookup(), linear(264, 1024));
}

using ServiceOptions = WithService;

TEST_F(ServiceOptions, TheEnvironmentAppliesUnlessTurnedOff) {
  const Variable minimal{"LAUNCHFIT_USE_MINIMAL_KERNEL_SIZES", "1"};
  EXPECT_FALSE(service().should_use_minimal_kernel_sizes());
  EXPECT_TRUE(Service{}.should_use_minimal_kernel_sizes());
}

TEST_F(ServiceOptions, BadOnesAreRefusedAtOnce) {
  EXPECT_THAT(thrown<InputError>([] { Service{{.usage = 101}}; }), says("Usage is 101"));
  EXPECT_THAT(thrown<InputError>([] { Service{{.output_file = ""}}; }), says("OutputFile"));
}

}  // namespace
}  // namespace launchfit::test
