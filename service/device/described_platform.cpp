#include "service/device/described_platform.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "service/device/occupancy.hpp"

namespace launchfit::detail::inline service {

DescribedKernel::DescribedKernel(const DeviceDescription& device, KernelResources resources)
    : device_(device), resources_(std::move(resources)) {
  while (resources_.max_threads > device.warp_size &&
         blocks_per_sm(resources_.max_threads, 0) == 0) {
    resources_.max_threads = (resources_.max_threads - 1) / device.warp_size * device.warp_size;
  }
}

int DescribedKernel::resident_blocks(int threads, int dynamic_shared_bytes) {
  const int blocks = blocks_per_sm(threads, dynamic_shared_bytes) * device_.sm_count;
  return blocks - blocks % resources_.cluster_blocks();
}

int DescribedKernel::blocks_per_sm(int threads, int dynamic_shared_bytes) const {
  const std::optional<int> blocks =
      calculated_blocks_per_sm(device_, resources_, threads, dynamic_shared_bytes);
  if (!blocks) {
    throw DeviceError(fmt::format(
        "this toolkit's occupancy calculator does not accept the description of \"{}\" (compute "
        "capability {}.{}); check the description, or build with a newer toolkit",
        device_.name, device_.major, device_.minor));
  }
  return *blocks;
}

DeviceDescription DescribedPlatform::describe(int device) {
  return devices_.at(static_cast<std::size_t>(device));
}

std::unique_ptr<ILoadedKernel> DescribedPlatform::load(int device, const KernelAddress& kernel,
                                                       const Demand& /*demand*/) {
  return std::make_unique<DescribedKernel>(devices_.at(static_cast<std::size_t>(device)),
                                           find_resources_(kernel.pointer));
}

std::unique_ptr<ILoadGauge> DescribedPlatform::make_load_gauge(int /*device*/) {
  throw DeviceError("a described device has no load");
}

std::unique_ptr<ITracer> DescribedPlatform::make_tracer() {
  throw DeviceError("a described device runs nothing");
}

}  // namespace launchfit::detail::inline service
