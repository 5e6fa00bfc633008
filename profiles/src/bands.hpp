#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

/// Why no CUDA device could launch these sizes, if that is so.
std::optional<std::string> impossible_sizes(const LaunchConfiguration& sizes);

/// Why the band can never be served, whatever the kernel and device, if that is so.
std::optional<std::string> band_fault(const Band& band);

/// The band that counts at each usage percentage; null where there is none.
using BandsByUsage = std::array<const Band*, max_usage + 1>;

/// Of the sound bands of one size class. Where they overlap, the higher rank counts, and then the
/// later one.
BandsByUsage bands_by_usage(std::span<const Band> bands, SizeClass size_class);

/// The classes that either list has bands for.
std::set<SizeClass> size_classes(std::span<const Band> bands, std::span<const Band> more = {});

/// One band for each run of percentages, in order.
std::vector<Band> to_bands(const BandsByUsage& by_usage);

/// A fault of one band in a list.
struct BandFinding {
  std::size_t band = 0;
  std::string cause;
};

/// Each band that is faulty or overlaps an earlier one of its size class.
std::vector<BandFinding> check_bands(std::span<const Band> bands);

}  // namespace launchfit::detail::inline profiles
