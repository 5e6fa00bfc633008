#pragma once

#include "service/device/cuda_driver.hpp"
#include "service/device/platform.hpp"

namespace launchfit::detail {

/// A registered kernel, loaded on a real GPU.
class CudaKernel final : public ILoadedKernel {
 public:
  CudaKernel(const CudaDriver& driver, CUdevice device, const KernelAddress& address);

  [[nodiscard]] const KernelResources& resources() const override { return resources_; }
  [[nodiscard]] KernelId id() const override { return id_; }
  int resident_blocks(int threads, int dynamic_shared_bytes) override;

 private:
  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  [[nodiscard]] int device_attribute(CUdevice_attribute which) const;
  void allow_shared_bytes(int dynamic_shared_bytes);
  [[nodiscard]] int resident_clusters(int threads, int dynamic_shared_bytes) const;

  const CudaDriver& driver_;
  CUdevice device_;
  DeviceScope scope_;
  CUkernel kernel_;
  CUfunction function_ = nullptr;
  KernelId id_ = 0;
  KernelResources resources_;
};

}  // namespace launchfit::detail
