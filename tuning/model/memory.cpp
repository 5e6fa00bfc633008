#include <algorithm>
#include <array>
#include <span>

#include <launchfit/model.hpp>
#include "tuning/model/arguments.hpp"

namespace launchfit::model {
namespace {

void check_access(const WarpAccess& access) {
  require_element_bytes(access.element_bytes);
  if (access.elements.size() > warp_lanes) {
    throw ArgumentError(fmt::format("a warp has 32 lanes, and the access lists {}; split it",
                                    access.elements.size()));
  }
  for (const std::int64_t element : access.elements) require_at_least("an index", element, 0);
}

/// Lanes that read one element share it. Aligned elements meet in all of their banks or in none.
int passes_of_phase(std::span<const std::int64_t> lanes, std::size_t elements_across_banks) {
  std::array<int, warp_lanes> in_banks{};
  for (auto lane = lanes.begin(); lane != lanes.end(); ++lane) {
    if (std::find(lanes.begin(), lane, *lane) == lane)
      ++in_banks[static_cast<std::size_t>(*lane) % elements_across_banks];
  }
  return std::ranges::max(in_banks);
}

}  // namespace

int sectors(const WarpAccess& access) {
  check_access(access);
  std::vector<std::int64_t> touched = access.elements;
  for (std::int64_t& element : touched) element /= sector_bytes / access.element_bytes;
  std::ranges::sort(touched);
  return static_cast<int>(std::ranges::unique(touched).begin() - touched.begin());
}

BankConflicts bank_conflicts(const WarpAccess& access) {
  check_access(access);
  // Elements that share a word are served together.
  const int bytes = std::max(access.element_bytes, word_bytes);
  std::vector<std::int64_t> units = access.elements;
  for (std::int64_t& unit : units) unit /= bytes / access.element_bytes;
  const auto lanes_per_phase = static_cast<std::size_t>(phase_bytes / bytes);
  BankConflicts conflicts;
  for (std::span rest{units}; !rest.empty();) {
    const std::span phase = rest.first(std::min(rest.size(), lanes_per_phase));
    const int passes = passes_of_phase(phase, lanes_per_phase);
    conflicts = {std::max(conflicts.degree, passes), conflicts.passes + passes};
    rest = rest.subspan(phase.size());
  }
  return conflicts;
}

}  // namespace launchfit::model
