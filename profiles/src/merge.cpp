#include "profiles/src/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "profiles/src/bands.hpp"
#include "profiles/src/variants.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

bool is_occupancy(const Band& band) { return band.origin == Origin::Occupancy; }

/// The keys of both, with the value in `preferred` where both have one.
UnknownKeys joined(UnknownKeys preferred, UnknownKeys other) {
  preferred.merge(other, [](const auto& a, const auto& b) { return a.first < b.first; });
  preferred.unique([](const auto& a, const auto& b) { return a.first == b.first; });
  return preferred;
}

bool says_the_same(const Band& a, const Band& b) {
  return std::tie(a.sizes, a.origin, a.time_us, a.fingerprint, a.provisional) ==
         std::tie(b.sizes, b.origin, b.time_us, b.fingerprint, b.provisional);
}

bool are_alike(double a, double b) { return a <= 2 * b && b <= 2 * a; }

/// Of two timed bands of one build. A learned band's time is that of whatever work its run had.
/// Like times of the starting sizes show like work, and then each band's own gain decides. Times
/// far apart show unlike work, and the size for the larger is kept, as it loses little on the
/// smaller.
bool is_better(const Band& incoming, double incoming_us, const Band& held, double held_us) {
  const bool are_tuned = incoming.origin == Origin::Tuned && held.origin == Origin::Tuned;
  if (are_tuned) return incoming_us <= held_us;
  const bool has_gains = incoming.gain > 0 && held.gain > 0;
  if (has_gains && are_alike(incoming_us * incoming.gain, held_us * held.gain)) {
    return std::pair{incoming.gain, held_us} >= std::pair{held.gain, incoming_us};
  }
  if (are_alike(incoming_us, held_us)) return incoming_us <= held_us;
  return incoming.origin == held.origin ? incoming_us > held_us : incoming.origin == Origin::Tuned;
}

bool replaces(const Band& incoming, const Band& held) {
  if (incoming.supersedes && (held.origin == Origin::Learned || is_occupancy(held))) return true;
  if (withdraws(incoming, held)) return true;
  if (withdraws(held, incoming)) return false;
  // A pin that someone tries for one run must not cost the output a measurement.
  if (incoming.is_copy && !is_measured(incoming.origin) && is_measured(held.origin)) return false;
  if (rank(incoming.origin) != rank(held.origin)) return rank(incoming.origin) > rank(held.origin);
  if (says_the_same(incoming, held)) return held.unknown.empty() && !incoming.unknown.empty();
  if (!is_measured(held.origin)) return true;
  // Times of two builds of a kernel cannot be compared.
  const bool rebuilt = !incoming.fingerprint.empty() && !held.fingerprint.empty() &&
                       incoming.fingerprint != held.fingerprint;
  if (rebuilt || !held.time_us) return true;
  // A search goes on from its last leader, so the later one knows more.
  if (incoming.provisional) return held.provisional && !incoming.is_copy;
  if (held.provisional) return true;
  return incoming.time_us && is_better(incoming, *incoming.time_us, held, *held.time_us);
}

void add_winners(std::vector<Band>& merged, const BandsByUsage& before,
                 const BandsByUsage& offered) {
  BandsByUsage winners{};
  std::ranges::transform(before, offered, winners.begin(), [](const Band* old, const Band* fresh) {
    return old == nullptr || (fresh != nullptr && replaces(*fresh, *old)) ? fresh : old;
  });
  for (Band& band : to_bands(winners)) {
    // Occupancy sizes are refreshed by every run, which must not cost them their unknown keys.
    const Band* const old = before[static_cast<std::size_t>(band.usage_start)];
    if (old != nullptr && is_occupancy(band)) band.unknown = joined(band.unknown, old->unknown);
    if (old != nullptr && band.withdrawn == 0) band.withdrawn = old->withdrawn;
    merged.push_back(std::move(band));
  }
}

std::vector<Band> merged_bands(const std::vector<Band>& held, const std::vector<Band>& incoming) {
  // Tidying a list with findings would hide the mistake from whoever has to correct it.
  if (std::ranges::all_of(incoming, is_occupancy) && !check_bands(held).empty()) return held;

  std::vector<Band> merged;
  for (const auto* list : {&held, &incoming}) {
    for (const Band& band : *list) {
      if (band_fault(band) && std::ranges::find(merged, band) == merged.end())
        merged.push_back(band);
    }
  }
  for (const SizeClass size : size_classes(held, incoming)) {
    add_winners(merged, bands_by_usage(held, size), bands_by_usage(incoming, size));
  }
  std::ranges::stable_sort(merged, {}, &Band::size_class);
  return merged;
}

void merge_kernel(KernelRecord& held, const KernelRecord& incoming) {
  if (!incoming.bands.empty()) held.bands = merged_bands(held.bands, incoming.bands);
  if (!incoming.symbol.empty()) held.symbol = incoming.symbol;
  if (incoming.used) held.used = held.used.value_or(false) || *incoming.used;
  if (incoming.block_hint != 0) held.block_hint = incoming.block_hint;
  if (incoming.grid_hint != 0) held.grid_hint = incoming.grid_hint;
  held.unknown = joined(incoming.unknown, held.unknown);
}

bool only_holds_occupancy(const KernelRecord& kernel) {
  return kernel.unknown.empty() && std::ranges::all_of(kernel.bands, [](const Band& band) {
           return is_occupancy(band) && band.unknown.empty();
         });
}

/// Whether merging `spare` into `kept` would add nothing.
bool makes_redundant(const KernelRecord& kept, const KernelRecord& spare) {
  KernelRecord both = spare;
  merge_kernel(both, kept);
  return both == kept;
}

/// Keeps records that have lost their index where a look-up by symbol still finds them.
void rehouse(std::vector<KernelRecord>& held, const std::vector<const KernelRecord*>& homeless,
             std::set<std::size_t> vacated) {
  for (const std::size_t i : vacated) held[i] = {};
  std::map<std::string, std::size_t> by_symbol;
  for (std::size_t i = 0; i < held.size(); ++i) by_symbol.emplace(held[i].symbol, i);
  for (const KernelRecord* record : homeless) {
    const auto twin = by_symbol.find(record->symbol);
    if (twin != by_symbol.end() && makes_redundant(held[twin->second], *record)) continue;
    if (vacated.empty()) {
      held.push_back(*record);
    } else {
      held[vacated.extract(vacated.begin()).value()] = *record;
    }
  }
}

/// Gives each index the held record of the incoming symbol. Learning saves a kernel at a time, so
/// `incoming` may show only part of a new order.
void follow_symbols(std::vector<KernelRecord>& held, const std::vector<KernelRecord>& incoming) {
  held.resize(std::max(held.size(), incoming.size()));
  std::vector<std::size_t> changed;
  for (std::size_t i = 0; i < incoming.size(); ++i) {
    const bool known_by_index = held[i].symbol.empty() && held[i] != KernelRecord{};
    if (!incoming[i].symbol.empty() && held[i].symbol != incoming[i].symbol && !known_by_index) {
      changed.push_back(i);
    }
  }
  if (changed.empty()) return;

  const std::vector<KernelRecord> before = held;
  // A record that is losing its index comes first, so that a symbol registered twice keeps both.
  std::multimap<std::string_view, std::size_t> displaced;
  std::map<std::string_view, std::size_t> anywhere;
  for (const std::size_t i : changed) displaced.emplace(before[i].symbol, i);
  for (std::size_t i = 0; i < before.size(); ++i) anywhere.emplace(before[i].symbol, i);

  std::set<std::size_t> vacated;
  for (const std::size_t i : changed) {
    const std::string& symbol = incoming[i].symbol;
    if (const auto moved = displaced.lower_bound(symbol);
        moved != displaced.end() && moved->first == symbol) {
      held[i] = before[displaced.extract(moved).mapped()];
    } else if (const auto copied = anywhere.find(symbol); copied != anywhere.end()) {
      const std::size_t from = copied->second;
      held[i] = before[from];
      // Where it displaces nothing, the kernel may simply be registered twice.
      const bool is_unclaimed = from >= incoming.size() || incoming[from] == KernelRecord{};
      if (is_unclaimed && !before[i].symbol.empty()) vacated.insert(from);
    } else {
      held[i] = {};
    }
  }
  std::vector<const KernelRecord*> homeless;
  for (const auto& [symbol, i] : displaced) {
    if (!only_holds_occupancy(before[i])) homeless.push_back(&before[i]);
  }
  rehouse(held, homeless, std::move(vacated));
}

void merge_entry(Entry& held, const Entry& incoming) {
  if (held.device.capability.empty()) held.device.capability = incoming.device.capability;
  if (held.device.sm_count == 0) held.device.sm_count = incoming.device.sm_count;
  held.unknown = joined(incoming.unknown, held.unknown);
  merge_variants(held.variants, incoming.variants);
  follow_symbols(held.kernels, incoming.kernels);
  for (std::size_t i = 0; i < incoming.kernels.size(); ++i) {
    merge_kernel(held.kernels[i], incoming.kernels[i]);
  }
}

auto sort_key(const Entry& entry) {
  return std::tuple{folded(entry.device.name), entry.device.capability, entry.device.sm_count,
                    entry.tool};
}

void sort_profile(Profile& profile) {
  std::ranges::stable_sort(profile, {}, sort_key);
  for (Entry& entry : profile) {
    std::ranges::stable_sort(entry.variants, {}, slot_of);
    for (KernelRecord& kernel : entry.kernels) {
      // The order of overlapping bands has a meaning.
      if (!check_bands(kernel.bands).empty()) continue;
      std::ranges::sort(kernel.bands, {}, [](const Band& band) {
        return std::pair{band.size_class, band.usage_start};
      });
    }
  }
}

/// Of the entries at `positions`, the last for this very device, or else the first that could be.
std::optional<std::size_t> matching_entry(const Profile& profile,
                                          const std::vector<std::size_t>& positions,
                                          const DeviceKey& device) {
  std::optional<std::size_t> match;
  for (const std::size_t position : positions) {
    const DeviceKey& other = profile[position].device;
    const bool exact = other.sm_count == device.sm_count && other.capability == device.capability;
    if (exact || (!match && same_device(other, device))) match = position;
  }
  return match;
}

}  // namespace

void merge_into(Profile& held, const Profile& incoming) {
  sort_profile(held);
  std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> namesakes;
  for (std::size_t i = 0; i < held.size(); ++i) {
    namesakes[{folded(held[i].device.name), held[i].tool}].push_back(i);
  }
  for (const Entry& entry : incoming) {
    std::vector<std::size_t>& positions = namesakes[{folded(entry.device.name), entry.tool}];
    std::optional<std::size_t> match = matching_entry(held, positions, entry.device);
    if (!match) {
      match = positions.emplace_back(held.size());
      held.push_back({.device = entry.device, .tool = entry.tool});
    }
    merge_entry(held[*match], entry);
  }
  sort_profile(held);
}

}  // namespace launchfit::detail::inline profiles
