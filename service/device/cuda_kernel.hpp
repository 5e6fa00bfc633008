#pragma once

#include <map>
#include <mutex>
#include <utility>

#include "service/device/exclusive_call.hpp"
#include "service/device/occupancy.hpp"

namespace launchfit::detail::inline service {

/// Loads kernels' code into contexts, once each. Thread-safe.
class CodeLoader {
 public:
  /// The loading of `kernel` into the calling thread's context, which the first call starts.
  ExclusiveCall load(const CudaDriver& driver, CUkernel kernel);

 private:
  std::mutex mutex_;
  std::map<std::pair<unsigned long long, CUkernel>, ExclusiveCall> loads_;  ///< By context's id.
};

/// A registered kernel on a real GPU.
///
/// The driver gives occupancy only for code that is loaded, and loading is an `ExclusiveCall`. So
/// occupancy comes from the toolkit's calculator, except where that is not good enough: for a
/// demand that is `exact`, a kernel with clusters, or a GPU that is newer than the toolkit.
class CudaKernel final : public ILoadedKernel {
 public:
  CudaKernel(const CudaDriver& driver, int ordinal, const KernelAddress& address,
             const Demand& demand, const DeviceDescription& description, CodeLoader& loader);

  [[nodiscard]] const KernelResources& resources() const override { return resources_; }
  [[nodiscard]] KernelId id() const override { return id_; }
  [[nodiscard]] bool is_estimate() const override { return needs_code_ && function_ == nullptr; }
  int resident_blocks(int threads, int dynamic_shared_bytes) override;

 private:
  void read_resources();
  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  void find_function(std::optional<Deadline> deadline);
  void allow_shared_bytes(int dynamic_shared_bytes);
  [[nodiscard]] int shared_allowance() const;
  [[nodiscard]] int blocks_per_sm(int threads, int dynamic_shared_bytes) const;
  [[nodiscard]] int resident_clusters(int threads, int dynamic_shared_bytes) const;

  const CudaDriver& driver_;
  CodeLoader& loader_;
  std::optional<Deadline> deadline_;
  CUdevice device_;
  DeviceScope scope_;
  const DeviceDescription& description_;
  CUkernel kernel_ = nullptr;      ///< Null for what was registered as a `CUfunction`.
  CUfunction function_ = nullptr;  ///< Null until the code is known to be loaded.
  KernelResources resources_;
  OccupancyDetails details_;
  KernelId id_ = 0;
  bool needs_code_ = false;
};

}  // namespace launchfit::detail::inline service
