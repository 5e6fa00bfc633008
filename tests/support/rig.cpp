#include "tests/support/rig.hpp"

#include "service/device/described_platform.hpp"

namespace launchfit::test {
namespace {

class ChoosablePlatform final : public detail::DescribedPlatform {
 public:
  explicit ChoosablePlatform(std::vector<detail::DeviceDescription> devices)
      : DescribedPlatform(std::move(devices), [](const void* kernel) {
          return *static_cast<const DescribedKernel*>(kernel);
        }) {}

  int current_device() override { return chosen_device; }
};

}  // namespace

fs::path WithOptions::input(const detail::Profile& profile, const std::string& name) {
  return options.kernel_size_input.emplace_back(
      folder.write(name, detail::format_profile(profile)));
}

detail::DeviceDescription slice(const std::string& name, int sm_count) {
  detail::DeviceDescription device = detail::described_h100();
  device.name = name;
  device.sm_count = sm_count;
  return device;
}

Service& WithService::service() {
  if (!service_) {
    service_ = std::make_unique<Service>(options, std::make_unique<ChoosablePlatform>(devices));
  }
  return *service_;
}

void WithService::restart() {
  service_.reset();
  log.clear();
}

void WithService::add(const DescribedKernel& kernel, int index, int grid_hint, int max_threads) {
  void* pointer = const_cast<DescribedKernel*>(&kernel);
  const int no_hint = 0;
  service().register_kernels("Tool", 1, &pointer, &no_hint, &grid_hint, &max_threads, index);
}

KernelHandle WithService::add(const DescribedKernel& kernel, const KernelLimits& limits,
                              int index) {
  const auto function = reinterpret_cast<void (*)()>(const_cast<DescribedKernel*>(&kernel));
  return service().add_kernel("Tool", index, function, limits);
}

Launch WithService::lookup(int index, int dynamic_memory) {
  const Launch launch = service().find_kernel("Tool", index).lookup({}, dynamic_memory);
  EXPECT_EQ(service().get_launch_configuration("Tool", index, dynamic_memory), launch);
  return launch;
}

}  // namespace launchfit::test
