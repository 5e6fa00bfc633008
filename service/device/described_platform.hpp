#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "service/device/platform.hpp"

namespace launchfit::detail::inline service {

/// A kernel on a described device, with occupancy from the toolkit's calculator.
class DescribedKernel final : public ILoadedKernel {
 public:
  /// Lowers `resources.max_threads` to what the registers allow, as the driver does.
  DescribedKernel(const DeviceDescription& device, KernelResources resources);

  [[nodiscard]] const KernelResources& resources() const override { return resources_; }
  [[nodiscard]] KernelId id() const override { return kernel_id(resources_.symbol); }

  /// For clusters this is an upper bound, since a description does not say how SMs are grouped.
  int resident_blocks(int threads, int dynamic_shared_bytes) override;

  [[nodiscard]] int blocks_per_sm(int threads, int dynamic_shared_bytes) const;

 private:
  const DeviceDescription& device_;
  KernelResources resources_;
};

/// Stands in for GPUs that are absent. It can plan sizes, and can neither launch nor time.
class DescribedPlatform : public IPlatform {
 public:
  using FindResources = std::function<KernelResources(const void* kernel)>;

  DescribedPlatform(std::vector<DeviceDescription> devices, FindResources find_resources)
      : devices_(std::move(devices)), find_resources_(std::move(find_resources)) {}

  int device_count() override { return static_cast<int>(devices_.size()); }
  int current_device() override { return 0; }
  DeviceDescription describe(int device) override;
  std::unique_ptr<ILoadedKernel> load(int device, const KernelAddress& kernel,
                                      const Demand& demand) override;
  std::unique_ptr<ILoadGauge> make_load_gauge(int device) override;
  std::unique_ptr<ITracer> make_tracer() override;
  std::unique_ptr<IStopwatch> make_stopwatch() override { return nullptr; }

 private:
  std::vector<DeviceDescription> devices_;
  FindResources find_resources_;
};

}  // namespace launchfit::detail::inline service
