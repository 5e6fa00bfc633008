#include "profiles/src/diff.hpp"

#include <map>
#include <set>

#include "profiles/src/bands.hpp"
#include "profiles/src/catalog.hpp"
#include "profiles/src/merge.hpp"
#include "profiles/src/variants.hpp"

namespace launchfit::detail::inline profiles {
namespace {

bool serves_the_same(const Band* a, const Band* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->sizes == b->sizes && a->origin == b->origin;
}

std::optional<Band> copy_of(const Band* band) {
  return band == nullptr ? std::nullopt : std::optional{*band};
}

/// What it stands in for differs too, but is listed once, under its own size class and usage.
const Band* own_band(const ProfileMatches& matches, int usage, SizeClass size_class) {
  for (const ProfileMatch* match : ranked_for(matches.bands, usage, size_class, std::identity{})) {
    const Band* const band = match->band;
    if (band->covers(usage)) return band->size_class == size_class ? band : nullptr;
  }
  return nullptr;
}

void add_differences(std::vector<Difference>& differences, const MatchQuery& kernel, SizeClass size,
                     const ProfileMatches& before, const ProfileMatches& after) {
  for (int start = 0, end = 0; start <= max_usage; start = ++end) {
    const Band* const old_band = own_band(before, start, size);
    const Band* const new_band = own_band(after, start, size);
    while (end < max_usage && serves_the_same(old_band, own_band(before, end + 1, size)) &&
           serves_the_same(new_band, own_band(after, end + 1, size))) {
      ++end;
    }
    if (serves_the_same(old_band, new_band)) continue;
    differences.push_back({kernel.device, std::string{kernel.tool}, kernel.index, start, end,
                           copy_of(old_band), copy_of(new_band), size});
  }
}

/// What a catalog serves in each slot that `entry` has.
std::map<VariantSlot, std::optional<TunedVariant>> served_variants(const Catalog& catalog,
                                                                   const Entry& entry) {
  std::map<VariantSlot, std::optional<TunedVariant>> served;
  std::set<int> indices;
  for (const TunedVariant& variant : entry.variants) {
    if (!indices.insert(variant.index).second) continue;
    for (const VariantMatch& match :
         catalog.variants({entry.device, {}, entry.tool, variant.index}))
      served.try_emplace(slot_of(*match.variant), *match.variant);
  }
  return served;
}

void add_variant_differences(std::vector<VariantDifference>& differences, const Entry& entry,
                             const Catalog& old_catalog, const Catalog& new_catalog) {
  const auto stamp = [](const std::optional<TunedVariant>& variant) {
    return variant ? stamp_of(*variant) : "";
  };
  auto before = served_variants(old_catalog, entry);
  auto after = served_variants(new_catalog, entry);
  for (const TunedVariant& variant : entry.variants) {
    VariantDifference change{entry.device, entry.tool, describe_slot(variant),
                             before[slot_of(variant)], after[slot_of(variant)]};
    if (stamp(change.before) != stamp(change.after)) differences.push_back(std::move(change));
  }
}

}  // namespace

ProfileDifferences diff_profiles(const Profile& before, const Profile& after) {
  Catalog old_catalog;
  Catalog new_catalog;
  Profile every_kernel;
  old_catalog.add({}, before);
  new_catalog.add({}, after);
  merge_into(every_kernel, before);
  merge_into(every_kernel, after);

  ProfileDifferences differences;
  for (const Entry& entry : every_kernel) {
    add_variant_differences(differences.variants, entry, old_catalog, new_catalog);
    int index = 0;
    for (const KernelRecord& record : entry.kernels) {
      const MatchQuery kernel{entry.device, {}, entry.tool, index++, record.symbol};
      const ProfileMatches old_offers = old_catalog.matches(kernel);
      const ProfileMatches new_offers = new_catalog.matches(kernel);
      for (const SizeClass size : size_classes(record.bands)) {
        add_differences(differences.bands, kernel, size, old_offers, new_offers);
      }
    }
  }
  return differences;
}

}  // namespace launchfit::detail::inline profiles
