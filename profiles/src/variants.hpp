#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "profiles/src/bands.hpp"

namespace launchfit::detail::inline profiles {

using VariantSlot =
    std::tuple<int, std::int64_t, std::int64_t, std::int64_t, int, int, std::string>;

/// What a variant is for. An entry has one variant for each.
inline auto slot_of(const TunedVariant& variant) {
  return std::tie(variant.index, variant.size.x, variant.size.y, variant.size.z,
                  variant.usage_start, variant.usage_end, variant.pins);
}

/// As `index 0, size 4096x4096, usage 0-100`.
std::string describe_slot(const TunedVariant& variant);

std::string size_text(const ProblemSize& size);
std::string variant_path(std::size_t position);

/// `Parameters::text`, in order of name.
std::string sorted_text(const Parameters& parameters);

/// Written beside a variant, so that a reader can tell whether someone has edited it.
std::string stamp_of(const TunedVariant& variant);

bool same_size(const ProblemSize& a, const ProblemSize& b);

/// One with no size is for every size.
bool is_for_size(const TunedVariant& variant, const ProblemSize& size);

/// Along each axis, the larger over the smaller.
std::array<double, 3> size_ratios(const ProblemSize& a, const ProblemSize& b);

/// How many percent lie between `usage` and the variant's range.
int usage_gap(const TunedVariant& variant, int usage);

/// The sizes for a problem, or why CUDA has none.
struct SizedGeometry {
  LaunchConfiguration sizes{};
  std::optional<std::string> fault{};
};
SizedGeometry sizes_for(const Geometry& geometry, const ProblemSize& size);

/// Why it can never be served, if that is so.
std::optional<std::string> variant_fault(const TunedVariant& variant);

/// Each variant that is faulty or repeats an earlier one's slot.
std::vector<BandFinding> check_variants(std::span<const TunedVariant> variants);

/// What is known of a stored winner, besides what its profile says.
enum class StoredWinner {
  Comparable,  ///< Its stored time can be compared with the new one's.
  Retimed,     ///< The new search has tried it, which says more than its stored time does.
  Unusable,    ///< It is stale, has failed, or is no longer allowed.
};

/// False if they were measured in unlike ways, or for other objectives.
bool is_better(const TunedVariant& one, const TunedVariant& other);

enum class Replacement { Replace, KeepPinned, KeepFaster, KeepFinished };

/// The one rule for whether a new winner takes a stored one's slot.
Replacement decide_replacement(const TunedVariant& stored, StoredWinner known,
                               const TunedVariant& fresh);

/// In each slot the higher origin wins, and then the finished or else the faster of two results for
/// the same problem and build. Otherwise the incoming one does.
void merge_variants(std::vector<TunedVariant>& held, std::span<const TunedVariant> incoming);

}  // namespace launchfit::detail::inline profiles
