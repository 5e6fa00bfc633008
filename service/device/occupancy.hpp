#pragma once

#include <optional>

#include "service/device/platform.hpp"

namespace launchfit::detail::inline service {

/// What else occupancy depends on, besides a kernel's resources.
struct OccupancyDetails {
  int barriers = 1;           ///< Named barriers in a block, of 16. CUDA does not report them.
  int carveout_percent = -1;  ///< The shared memory that the kernel prefers; -1 for no preference.
};

/// Blocks per SM by the toolkit's calculator, which calls no CUDA. It takes the kernel to be
/// allowed all shared memory. Nothing for a device that it does not know.
std::optional<int> calculated_blocks_per_sm(const DeviceDescription& device,
                                            const KernelResources& kernel, int threads,
                                            int dynamic_shared_bytes,
                                            const OccupancyDetails& details = {});

}  // namespace launchfit::detail::inline service
