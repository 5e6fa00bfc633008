#include "profiles/src/bands.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

namespace launchfit::detail::inline profiles {
namespace {

// The same on every device since compute capability 3.0.
constexpr int max_block_threads = 1024;
constexpr int max_block_z = 64;
constexpr int max_grid_yz = 65535;

std::span<const Band*> range_of(BandsByUsage& by_usage, const Band& band) {
  return {by_usage.begin() + band.usage_start, by_usage.begin() + band.usage_end + 1};
}

}  // namespace

std::optional<std::string> impossible_sizes(const LaunchConfiguration& sizes) {
  const auto& [grid_x, grid_y, grid_z, block_x, block_y, block_z] = sizes;
  if (std::min({grid_x, grid_y, grid_z, block_x, block_y, block_z}) < 1) {
    return describe(sizes) + " has a size below 1";
  }
  if (1.0 * block_x * block_y * block_z > max_block_threads) {
    return fmt::format("block {}x{}x{} is over CUDA's limit of {} threads", block_x, block_y,
                       block_z, max_block_threads);
  }
  if (block_z > max_block_z) {
    return fmt::format("block_z {} is over CUDA's limit of {}", block_z, max_block_z);
  }
  if (std::max(grid_y, grid_z) > max_grid_yz) {
    return fmt::format("grid {}x{}x{} is over CUDA's limit of {} along y and z", grid_x, grid_y,
                       grid_z, max_grid_yz);
  }
  return std::nullopt;
}

std::optional<std::string> band_fault(const Band& band) {
  if (band.usage_start > band.usage_end) {
    return fmt::format("usage {} to {} is reversed", band.usage_start, band.usage_end);
  }
  if (band.usage_start < 0 || band.usage_end > max_usage) {
    return fmt::format("usage {} to {} is outside 0 to {}", band.usage_start, band.usage_end,
                       max_usage);
  }
  return impossible_sizes(band.sizes);
}

BandsByUsage bands_by_usage(std::span<const Band> bands, SizeClass size_class) {
  BandsByUsage by_usage{};
  for (const Band& band : bands) {
    if (band.size_class != size_class || band_fault(band)) continue;
    for (const Band*& holder : range_of(by_usage, band)) {
      if (holder == nullptr || rank(band.origin) >= rank(holder->origin)) holder = &band;
    }
  }
  return by_usage;
}

std::set<SizeClass> size_classes(std::span<const Band> bands, std::span<const Band> more) {
  std::set<SizeClass> classes;
  for (const std::span<const Band> list : {bands, more}) {
    for (const Band& band : list) classes.insert(band.size_class);
  }
  return classes;
}

std::vector<Band> to_bands(const BandsByUsage& by_usage) {
  std::vector<Band> bands;
  const Band* previous = nullptr;
  int usage = 0;
  for (const Band* band : by_usage) {
    if (band != nullptr) {
      if (band != previous) bands.emplace_back(*band).usage_start = usage;
      bands.back().usage_end = usage;
    }
    previous = band;
    ++usage;
  }
  return bands;
}

std::vector<BandFinding> check_bands(std::span<const Band> bands) {
  std::vector<BandFinding> findings;
  if (bands.size() == 1 && !band_fault(bands.front())) return findings;
  std::map<SizeClass, BandsByUsage> covered;
  const auto general = std::ranges::count(bands, any_size, &Band::size_class);
  for (std::size_t i = 0; i < bands.size(); ++i) {
    const Band& band = bands[i];
    if (const auto fault = band_fault(band)) {
      findings.push_back({i, *fault + "; the band is refused until it is corrected"});
      continue;
    }
    const std::span<const Band*> range = range_of(covered[band.size_class], band);
    const auto earlier = std::ranges::find_if(range, [](const Band* b) { return b != nullptr; });
    if (earlier != range.end()) {
      const auto number = *earlier - bands.data() - (band.size_class == any_size ? 0 : general);
      findings.push_back({i, fmt::format("usage {} to {} overlaps band {} ({} to {}); give each "
                                         "percentage one band",
                                         band.usage_start, band.usage_end, number,
                                         (*earlier)->usage_start, (*earlier)->usage_end)});
    }
    std::ranges::fill(range, &band);
  }
  return findings;
}

}  // namespace launchfit::detail::inline profiles
