#include "service/variants/fitting.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "service/src/plan.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

/// Leaves the device's own limits as the only ones.
class UnnamedKernel final : public ILoadedKernel {
 public:
  [[nodiscard]] const KernelResources& resources() const override { return resources_; }
  [[nodiscard]] KernelId id() const override { return {}; }
  int resident_blocks(int /*threads*/, int /*dynamic_shared_bytes*/) override { return 1; }

 private:
  KernelResources resources_;
};

}  // namespace

FittedGeometry fit_geometry(const std::optional<Geometry>& geometry, const ProblemSize& size,
                            const Target& target) {
  if (!geometry) return {};
  auto [sizes, fault] = sizes_for(*geometry, size);
  FittedGeometry fitted{{sizes, geometry->shared_bytes}, std::move(fault)};
  if (fitted.fault) return fitted;

  const Registration kernel{
      .address = {geometry->kernel.get(), target.runtime},
      .limits = {.block_multiple = 1, .dimensions = 3, .cooperative = geometry->cooperative}};
  std::unique_ptr<ILoadedKernel> loaded = std::make_unique<UnnamedKernel>();
  if (kernel.address.pointer != nullptr) {
    loaded = target.platform.load(target.ordinal, kernel.address, {geometry->cooperative, never});
    fitted.resources = fingerprint_of(loaded->resources());
  } else if (geometry->cooperative) {
    fitted.fault = "a cooperative grid cannot be checked without its kernel, so name that";
    return fitted;
  }
  fitted.fault = LaunchRules{target.device, kernel, *loaded, geometry->shared_bytes}.fault(sizes);
  return fitted;
}

void check_variant_key(std::string_view tool, int index, const ProblemSize& size) {
  if (tool.empty()) throw ArgumentError("a tuned variant is kept under a tool's name; give one");
  if (index < 0 || index > max_kernel_index) {
    throw ArgumentError(fmt::format("{}: the index is {}; it must be from 0 to {}", in_quotes(tool),
                                    index, max_kernel_index));
  }
  if (std::min({size.x, size.y, size.z}) < 0) {
    throw ArgumentError(fmt::format("{}: the problem size {} must not be negative", in_quotes(tool),
                                    size_text(size)));
  }
}

}  // namespace launchfit::detail::inline service
