#include "profiles/src/profile.hpp"

#include <spdlog/fmt/fmt.h>

#include <charconv>
#include <cmath>

#include <cstdint>

#include "support/text.hpp"

namespace launchfit::detail::inline profiles {

bool same_device(const DeviceKey& a, const DeviceKey& b) {
  return (a.sm_count == 0 || b.sm_count == 0 || a.sm_count == b.sm_count) &&
         (a.capability.empty() || b.capability.empty() || a.capability == b.capability) &&
         (a.name == b.name || folded(a.name) == folded(b.name));
}

float gain_of(double starting_us, double time_us) {
  const double ratio = starting_us / time_us;
  if (!std::isfinite(ratio) || ratio < 1e-9 || ratio > 1e9) return 0;
  const std::string digits = fmt::format("{:.4g}", ratio);
  float gain = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), gain);
  return gain;
}

bool is_measured(Origin origin) { return origin == Origin::Tuned || origin == Origin::Learned; }

int rank(Origin origin) {
  switch (origin) {
    case Origin::Pinned: return 4;
    case Origin::Tuned:
    case Origin::Learned: return 3;
    case Origin::File: return 2;
    case Origin::Borrowed: return 1;
    case Origin::Occupancy:
    case Origin::Program:
    case Origin::Trial: break;
  }
  return 0;
}

std::string describe(const DeviceKey& device) {
  if (device.sm_count == 0) return in_quotes(device.name);
  return fmt::format("{} ({} SMs)", in_quotes(device.name), device.sm_count);
}

std::string describe(const LaunchConfiguration& sizes) {
  return fmt::format("grid {}x{}x{}, block {}x{}x{}", sizes.grid_x, sizes.grid_y, sizes.grid_z,
                     sizes.block_x, sizes.block_y, sizes.block_z);
}

std::string describe_size_class(SizeClass size_class) {
  if (size_class == any_size) return "any size";
  const std::uint64_t least = std::uint64_t{1} << static_cast<unsigned>(size_class);
  return fmt::format("{} to {} items", size_class == 0 ? 0 : least, 2 * least - 1);
}

std::string band_path(const Entry& entry, std::size_t kernel, std::size_t band) {
  const std::vector<Band>& bands = entry.kernels[kernel].bands;
  if (bands[band].size_class == any_size) return fmt::format("kernels[{}][{}]", kernel, band);
  const auto first_sized = std::ranges::partition_point(
      bands, [](const Band& other) { return other.size_class == any_size; });
  return fmt::format("kernel_info[{}].sized_bands[{}]", kernel, &bands[band] - &*first_sized);
}

std::string describe(const Entry& entry, std::size_t position) {
  return fmt::format("entry {} ({} on {})", position + 1, in_quotes(entry.tool),
                     in_quotes(entry.device.name));
}

std::uint32_t hash_of(const LaunchConfiguration& sizes) {
  // Part of the file format: stored profiles would read as edited if this changed.
  const auto& [grid_x, grid_y, grid_z, block_x, block_y, block_z] = sizes;
  const std::string text =
      fmt::format("{},{},{},{},{},{}", grid_x, grid_y, grid_z, block_x, block_y, block_z);
  return static_cast<std::uint32_t>(std::stoull(stable_hash(text), nullptr, 16));
}

bool withdraws(const Band& later, const Band& band) {
  return later.withdrawn != 0 && band.origin == Origin::Learned && band.withdrawn == 0 &&
         later.size_class == band.size_class && later.usage_start <= band.usage_end &&
         band.usage_start <= later.usage_end && later.withdrawn == hash_of(band.sizes);
}

std::string stamp_of(const Band& band) {
  return fmt::format("{}:{:08x}", to_string(band.origin), hash_of(band.sizes));
}

}  // namespace launchfit::detail::inline profiles
