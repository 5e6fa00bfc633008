#include "profiles/src/variants.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <limits>
#include <map>

#include "profiles/src/profile_format.hpp"
#include "support/join.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

std::optional<std::string> geometry_fault(const Geometry& geometry) {
  const Extent items = geometry.items_per_block.value_or(Extent{});
  const Extent most = geometry.max_grid.value_or(Extent{});
  for (const auto& [x, y, z] : {geometry.block, items, most, geometry.grid_multiple}) {
    if (std::min({x, y, z}) < 1) return "its geometry has an extent below 1";
  }
  if (geometry.shared_bytes < 0) return "its shared_bytes is negative";
  return impossible_sizes({1, 1, 1, geometry.block.x, geometry.block.y, geometry.block.z});
}

bool replaces(const TunedVariant& incoming, const TunedVariant& held) {
  if (!incoming.supersedes && rank(incoming.origin) != rank(held.origin))
    return rank(incoming.origin) > rank(held.origin);
  const bool is_rebuilt =
      incoming.parameters == held.parameters && incoming.resources != held.resources;
  const bool is_unusable = incoming.supersedes || is_rebuilt ||
                           incoming.fingerprint != held.fingerprint ||
                           (incoming.cut_short.empty() && !held.cut_short.empty());
  const bool says_the_same =
      incoming.time_us == held.time_us && stamp_of(incoming) == stamp_of(held);
  if (!is_unusable && says_the_same && !held.unknown.empty()) return false;
  return decide_replacement(held, is_unusable ? StoredWinner::Unusable : StoredWinner::Comparable,
                            incoming) == Replacement::Replace;
}

}  // namespace

bool TunedVariant::operator==(const TunedVariant& other) const {
  return format_variant(*this) == format_variant(other);
}

std::string size_text(const ProblemSize& size) {
  return size.x == unspecified_size ? "any" : extent_text(size.x, size.y, size.z);
}

std::string describe_slot(const TunedVariant& variant) {
  return fmt::format("index {}, size {}, usage {}-{}{}", variant.index, size_text(variant.size),
                     variant.usage_start, variant.usage_end,
                     variant.pins.empty() ? "" : ", pins " + in_quotes(variant.pins));
}

std::string variant_path(std::size_t position) {
  return fmt::format("tuned_variants[{}]", position);
}

std::string sorted_text(const Parameters& parameters) {
  std::vector<std::string> items;
  for (const auto& [name, value] : parameters) items.push_back(name + "=" + value.text());
  std::ranges::sort(items);
  return fmt::format("{}", fmt::join(items, ","));
}

std::string stamp_of(const TunedVariant& variant) {
  // Part of the file format: stored profiles would read as edited if this changed.
  std::string text = sorted_text(variant.parameters);
  if (const std::optional<Geometry>& shape = variant.geometry) {
    for (const auto& [x, y, z] :
         {shape->block, shape->items_per_block.value_or(shape->block),
          shape->max_grid.value_or(Extent{0, 0, 0}), shape->grid_multiple}) {
      text += fmt::format(";{},{},{}", x, y, z);
    }
    text += fmt::format(";{};{}", shape->shared_bytes, shape->cooperative);
  }
  return fmt::format("{}:{}", to_string(variant.origin), stable_hash(text).substr(8));
}

bool same_size(const ProblemSize& a, const ProblemSize& b) {
  return std::tie(a.x, a.y, a.z) == std::tie(b.x, b.y, b.z);
}

bool is_for_size(const TunedVariant& variant, const ProblemSize& size) {
  return variant.size.x == unspecified_size || same_size(variant.size, size);
}

std::array<double, 3> size_ratios(const ProblemSize& a, const ProblemSize& b) {
  const auto ratio = [](std::int64_t one, std::int64_t other) {
    const auto [less, more] = std::minmax(one, other);
    return less == more ? 1 : static_cast<double>(more) / std::max(0.5, static_cast<double>(less));
  };
  return {ratio(a.x, b.x), ratio(a.y, b.y), ratio(a.z, b.z)};
}

int usage_gap(const TunedVariant& variant, int usage) {
  if (usage == unknown_usage) return variant.usage_start + (variant.usage_end == max_usage ? 0 : 1);
  return std::max({0, variant.usage_start - usage, usage - variant.usage_end});
}

SizedGeometry sizes_for(const Geometry& geometry, const ProblemSize& size) {
  if (auto fault = geometry_fault(geometry)) return {.fault = std::move(fault)};
  if (size.x == unspecified_size && !geometry.max_grid) {
    return {.fault = "its grid follows from the problem size, and none is given"};
  }
  constexpr int most_blocks = std::numeric_limits<int>::max();
  bool is_too_large = false;
  const auto blocks = [&](std::int64_t items, int Extent::*axis) {
    const int step = geometry.grid_multiple.*axis;
    const std::int64_t items_per_step =
        std::int64_t{step} * (geometry.items_per_block.value_or(geometry.block).*axis);
    std::int64_t steps = (std::max<std::int64_t>(items, 1) - 1) / items_per_step + 1;
    if (geometry.max_grid)
      steps = std::min<std::int64_t>(steps, std::max(1, (*geometry.max_grid).*axis / step));
    is_too_large = is_too_large || steps > most_blocks / step;
    return is_too_large ? 0 : static_cast<int>(steps) * step;
  };
  const LaunchConfiguration sizes{blocks(size.x, &Extent::x), blocks(size.y, &Extent::y),
                                  blocks(size.z, &Extent::z), geometry.block.x,
                                  geometry.block.y,           geometry.block.z};
  if (is_too_large)
    return {.fault = fmt::format("its grid is over CUDA's limit of {} blocks along an axis",
                                 most_blocks)};
  return {sizes, impossible_sizes(sizes)};
}

std::optional<std::string> variant_fault(const TunedVariant& variant) {
  if (auto fault = band_fault({variant.usage_start, variant.usage_end, {1, 1, 1, 1, 1, 1}}))
    return fault;
  return variant.geometry ? geometry_fault(*variant.geometry) : std::nullopt;
}

std::vector<BandFinding> check_variants(std::span<const TunedVariant> variants) {
  std::vector<BandFinding> findings;
  std::map<VariantSlot, std::size_t> seen;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (const auto fault = variant_fault(variants[i])) {
      findings.push_back({i, *fault + "; correct or delete it"});
    } else if (const auto [first, is_new] = seen.try_emplace(slot_of(variants[i]), i); !is_new) {
      findings.push_back({i, fmt::format("repeats {} of {}; keep one", describe_slot(variants[i]),
                                         variant_path(first->second))});
    }
  }
  return findings;
}

bool is_better(const TunedVariant& one, const TunedVariant& other) {
  if (one.is_cold != other.is_cold || one.objective != other.objective) return false;
  constexpr double untimed = std::numeric_limits<double>::infinity();
  return one.objective.empty() ? one.time_us.value_or(untimed) < other.time_us.value_or(untimed)
                               : one.cost < other.cost;
}

Replacement decide_replacement(const TunedVariant& stored, StoredWinner known,
                               const TunedVariant& fresh) {
  if (stored.origin == Origin::Pinned && fresh.origin != Origin::Pinned)
    return Replacement::KeepPinned;
  if (known == StoredWinner::Unusable) return Replacement::Replace;
  if (known == StoredWinner::Comparable && is_better(stored, fresh)) return Replacement::KeepFaster;
  return stored.cut_short.empty() && !fresh.cut_short.empty() ? Replacement::KeepFinished
                                                              : Replacement::Replace;
}

void merge_variants(std::vector<TunedVariant>& held, std::span<const TunedVariant> incoming) {
  std::map<VariantSlot, std::size_t> positions;
  for (std::size_t i = 0; i < held.size(); ++i) {
    if (!variant_fault(held[i])) positions[slot_of(held[i])] = i;
  }
  for (const TunedVariant& variant : incoming) {
    // A faulty one stays for whoever has to correct it, and displaces nothing.
    if (variant_fault(variant)) {
      if (std::ranges::find(held, variant) == held.end()) held.push_back(variant);
    } else if (const auto [position, is_new] = positions.try_emplace(slot_of(variant), held.size());
               is_new) {
      held.push_back(variant);
    } else if (replaces(variant, held[position->second])) {
      held[position->second] = variant;
    }
  }
}

}  // namespace launchfit::detail::inline profiles
