#include <spdlog/fmt/fmt.h>

#include <map>

#include "embedded/clustering_resources.hpp"
#include "service/device/described_platform.hpp"
#include "tools/demo/demo.hpp"
#include "tools/demo/resource_report.hpp"

namespace launchfit::tools {

std::unique_ptr<detail::IPlatform> plan_clustering_on(const detail::DeviceDescription& device) {
  std::map<const void*, detail::KernelResources> by_pointer;
  for (const auto& resources : parse_resource_report(embedded::clustering_resources)) {
    for (const clustering::KernelInfo& kernel : clustering::kernels()) {
      if (resources.symbol.starts_with(fmt::format("launchfit::clustering::{}(", kernel.name))) {
        by_pointer[kernel.pointer] = resources;
      }
    }
  }
  if (by_pointer.size() != clustering::kernels().size()) {
    throw Error(
        "the compiler's resource report lacks some of the demo's kernels; rebuild Launchfit");
  }
  return std::make_unique<detail::DescribedPlatform>(
      std::vector{device}, [by_pointer](const void* kernel) { return by_pointer.at(kernel); });
}

}  // namespace launchfit::tools
