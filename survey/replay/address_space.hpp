#pragma once

#include <map>
#include <set>

#include "gpu/gpu_queue.hpp"
#include "tuning/formats/capture.hpp"

namespace launchfit::detail::inline survey {

/// The stretches of memory that a replay restores and compares: the capture's allocations, with
/// room round them in which stray writes show. They are sorted, and do not touch.
std::vector<Region> padded_allocations(const CapturedLaunch& launch);

/// The starts of the aligned ranges that an `AddressSpace` needs for those.
std::set<std::uint64_t> address_ranges_of(const CapturedLaunch& launch);

/// GPU memory at the addresses that another process had, so that no pointer needs to change. It
/// lasts as long as this process.
class AddressSpace {
 public:
  /// Reserves those of the ranges that are free. It needs no context.
  explicit AddressSpace(std::span<const std::uint64_t> ranges);

  /// Throws DeviceError.
  void map(const std::set<std::uint64_t>& ranges, CUdevice device);

 private:
  [[nodiscard]] bool reserve(std::uint64_t range);

  const CudaDriver& driver_ = CudaDriver::get();
  std::map<std::uint64_t, bool> is_mapped_;  ///< Of those that are reserved.
};

}  // namespace launchfit::detail::inline survey
