#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

/// What decides launch sizes on a GPU. In JSON the keys are those of `cudaDeviceProp`, and
/// `source`.
struct DeviceDescription {
  std::string name;
  int major = 0;
  int minor = 0;
  int sm_count = 0;
  int warp_size = 0;
  int max_threads_per_block = 0;
  int max_threads_per_sm = 0;
  int max_blocks_per_sm = 0;
  int registers_per_block = 0;
  int registers_per_sm = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_block_opt_in = 0;
  int shared_bytes_per_sm = 0;
  int reserved_shared_bytes_per_block = 0;
  int l2_bytes = 0;
  int memory_bus_bits = 0;
  int cooperative_launch = 0;
  int cluster_launch = 0;
  std::uint64_t memory_bytes = 0;
  std::array<int, 3> max_block{};
  std::array<int, 3> max_grid{};
  bool is_recorded = true;  ///< From a real GPU, and not taken from a specification.

  [[nodiscard]] DeviceKey key() const;
  bool operator==(const DeviceDescription&) const = default;
};

/// Throws InputError naming `file`, the key and the cause.
DeviceDescription parse_device_description(std::string text, const std::string& file);
DeviceDescription read_device_description(const std::filesystem::path& file);

std::string format_device_description(const DeviceDescription& device);

/// The H100 that ships with Launchfit, recorded from a real one.
DeviceDescription described_h100();

/// That and the others that ship, by names such as `h100`.
std::map<std::string, DeviceDescription> bundled_descriptions();

}  // namespace launchfit::detail::inline profiles
