#include "profiles/src/catalog.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>
#include <tuple>

#include <launchfit/errors.hpp>
#include "profiles/src/bands.hpp"
#include "profiles/src/check.hpp"
#include "profiles/src/profile_format.hpp"
#include "profiles/src/variants.hpp"
#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

namespace fs = std::filesystem;

const KernelRecord* record_at(const Entry& entry, int index) {
  const auto position = static_cast<std::size_t>(index);
  return position < entry.kernels.size() ? &entry.kernels[position] : nullptr;
}

auto symbol_at(const Entry& entry) {
  return [&entry](int index) -> std::string_view { return record_at(entry, index)->symbol; };
}

/// Where the entry keeps this kernel: at its index, unless the symbols say otherwise.
std::optional<int> locate(const Source& source, const MatchQuery& query) {
  const KernelRecord* const here = record_at(source.entry, query.index);
  if (here != nullptr) {
    const bool by_index = query.symbol.empty() || (here->symbol.empty() && !here->bands.empty());
    if (by_index || here->symbol == query.symbol) return query.index;
  }
  const auto moved =
      std::ranges::equal_range(source.by_symbol, query.symbol, {}, symbol_at(source.entry));
  return moved.empty() ? std::nullopt : std::optional{moved.front()};
}

bool lends(const Source& source, std::string_view alias) {
  return !alias.empty() && same_device(source.entry.device, {.name = std::string{alias}});
}

bool has_chosen_sizes(const KernelRecord* kernel) {
  return kernel != nullptr && std::ranges::any_of(kernel->bands, [](const Band& band) {
           return band.origin != Origin::Occupancy;
         });
}

/// Pins; then this device's own sizes, by file; then an alias's; then what earlier runs noted down.
auto priority(const ProfileMatch& match) {
  const Origin origin = match.band->origin;
  const bool chosen = rank(origin) >= rank(Origin::File);
  const int own_tier = chosen ? 3 + static_cast<int>(origin == Origin::Pinned) : rank(origin);
  return std::tuple{match.from_alias ? 2 : own_tier, own_tier,
                    match.source->file_order,        rank(origin),
                    match.source->position,          match.band};
}

void report_findings(const Profile& profile, const std::string& name,
                     const Catalog::Report& finding) {
  for (const auto& [place, cause] : check_profile(profile))
    finding(fmt::format("{}: {}: {}", name, place, cause));
}

}  // namespace

std::string Source::place() const {
  return fmt::format("{}: {}", file->string(), describe(entry, position));
}

const KernelRecord& ProfileMatch::record() const { return *record_at(source->entry, kernel); }

std::string ProfileMatch::place() const {
  const auto position = static_cast<std::size_t>(band - record().bands.data());
  return fmt::format("{}, {}", source->place(),
                     band_path(source->entry, static_cast<std::size_t>(kernel), position));
}

bool ProfileMatch::lends_to(int usage) const {
  return band->origin == Origin::Learned && !from_alias && usage != unknown_usage &&
         band->usage_end < usage;
}

std::optional<int> ProfileMatch::remoteness(int usage, SizeClass size_class) const {
  constexpr int idler_tier = 4;
  constexpr int last_tier = idler_tier + 2 * (max_usage + 1);
  const bool is_general = band->size_class == any_size;
  const bool is_exact = !is_general && band->size_class == size_class;
  if (!band->covers(usage)) {
    if (!lends_to(usage) || !(is_general || is_exact)) return std::nullopt;
    return idler_tier + 2 * (usage - band->usage_end) + (is_general ? 1 : 0);
  }
  const bool is_own = !from_alias && rank(band->origin) >= rank(Origin::File);
  if (!is_general && !is_exact) {
    // Further off, the best sizes can be many times slower than the occupancy size. Even in the
    // next class a narrow winner can be, so a learned one must have won by a margin.
    constexpr float safe_gain = 2;
    const bool is_safe = band->origin != Origin::Learned || band->gain >= safe_gain;
    const bool is_next = size_class != any_size && std::abs(band->size_class - size_class) == 1;
    return is_next && is_own && is_safe ? std::optional{4} : std::nullopt;
  }
  int tier = is_own ? 2 : last_tier;
  if (is_own && band->origin == Origin::Pinned) tier = 0;
  return tier + (is_general ? 1 : 0);
}

const Band* ProfileMatches::best_at(int usage, SizeClass size_class) const {
  const std::vector<const ProfileMatch*> ranked =
      ranked_for(bands, usage, size_class, std::identity{});
  return ranked.empty() ? nullptr : ranked.front()->band;
}

std::string VariantMatch::place() const {
  const auto position = static_cast<std::size_t>(variant - source->entry.variants.data());
  return fmt::format("{}, {}", source->place(), variant_path(position));
}

Origin VariantMatch::origin_for(const ProblemSize& size, int usage) const {
  const bool is_exact = is_for_size(*variant, size) && usage_gap(*variant, usage) == 0;
  return is_exact && !from_alias ? variant->origin : Origin::Borrowed;
}

void rank_variants(std::vector<VariantMatch>& matches, const ProblemSize& size, int usage) {
  std::ranges::stable_sort(matches, {}, [&](const VariantMatch& match) {
    const TunedVariant& variant = *match.variant;
    const auto [x, y, z] = size_ratios(variant.size, size);
    const bool fits = is_for_size(variant, size);
    const int gap = usage_gap(variant, usage);
    const bool is_pin = fits && gap == 0 && variant.origin == Origin::Pinned;
    return std::tuple{match.from_alias, !is_pin, !fits,
                      x * y * z,        gap,     variant.usage_end - variant.usage_start};
  });
}

std::vector<fs::path> profile_files(const fs::path& input) {
  std::error_code error;
  if (!fs::is_directory(input, error)) return {input};
  std::vector<fs::path> files;
  for (fs::directory_iterator item{input, error}; !error && item != fs::directory_iterator{};
       item.increment(error)) {
    const std::string name = folded(item->path().filename().string());
    if (name.ends_with(".json") && !name.starts_with('.')) files.push_back(item->path());
  }
  if (error) {
    throw InputError(fmt::format("{}: cannot be listed ({}); check the folder's permissions",
                                 input.string(), error.message()));
  }
  std::ranges::sort(files);
  return files;
}

void Catalog::read(const fs::path& input, const Report& unreadable, const Report& finding) {
  const auto attempt = [&]<typename Result>(Result (*reader)(const fs::path&),
                                            const fs::path& path) {
    try {
      return reader(path);
    } catch (const InputError& error) {
      unreadable(error.what());
      return Result{};
    }
  };
  for (const fs::path& file : attempt(profile_files, input)) {
    Profile profile = attempt(read_profile, file);
    report_findings(profile, file.string(), finding);
    add(fs::absolute(file), std::move(profile));
  }
}

void Catalog::read_text(const std::string& name, std::string text, const Report& unreadable,
                        const Report& finding) {
  Profile profile;
  try {
    profile = parse_profile(std::move(text), name);
  } catch (const InputError& error) {
    unreadable(error.what());
  }
  report_findings(profile, name, finding);
  add(name, std::move(profile));
}

Profile Catalog::entries() const {
  Profile all;
  std::ranges::transform(sources_, std::back_inserter(all), &Source::entry);
  return all;
}

void Catalog::add(const fs::path& file, Profile profile) {
  files_.push_back(file);
  for (std::size_t position = 0; position < profile.size(); ++position) {
    Source& source = sources_.emplace_back(
        Source{&files_.back(), files_.size(), position, std::move(profile[position])});
    for (int index = 0; index < std::ssize(source.entry.kernels); ++index) {
      if (!symbol_at(source.entry)(index).empty()) source.by_symbol.push_back(index);
    }
    std::ranges::stable_sort(source.by_symbol, {}, symbol_at(source.entry));
    by_tool_.emplace(source.entry.tool, &source);
  }
}

ProfileMatches Catalog::matches(const MatchQuery& query) const {
  ProfileMatches matches;
  const auto [first, last] = by_tool_.equal_range(query.tool);
  for (const auto& [tool, source] : std::ranges::subrange{first, last}) {
    const bool own = same_device(source->entry.device, query.device);
    if (!own && !lends(*source, query.alias)) continue;
    if (const std::optional<int> kernel = locate(*source, query)) {
      for (const Band& band : record_at(source->entry, *kernel)->bands) {
        if (!band_fault(band)) matches.bands.push_back({source, &band, *kernel, !own});
      }
    } else if (has_chosen_sizes(record_at(source->entry, query.index))) {
      matches.outdated.push_back(source);
    }
  }
  std::ranges::sort(matches.bands, std::greater{}, priority);
  return matches;
}

std::vector<VariantMatch> Catalog::variants(const MatchQuery& query) const {
  std::vector<VariantMatch> matches;
  const auto [first, last] = by_tool_.equal_range(query.tool);
  for (const auto& [tool, source] : std::ranges::subrange{first, last}) {
    const bool own = query.device.name.empty() || same_device(source->entry.device, query.device);
    if (!own && !lends(*source, query.alias)) continue;
    for (const TunedVariant& variant : source->entry.variants) {
      if (variant.index == query.index && !variant_fault(variant))
        matches.push_back({source, &variant, !own});
    }
  }
  std::ranges::sort(matches, std::greater{}, [](const VariantMatch& match) {
    return std::tuple{match.source->file_order, match.source->position, match.variant};
  });
  return matches;
}

std::string Catalog::describe_variants(const DeviceKey& device, std::string_view alias) const {
  std::string text;
  for (const Source& source : sources_) {
    const bool own = same_device(source.entry.device, device);
    if (!own && !lends(source, alias)) continue;
    for (const TunedVariant& variant : source.entry.variants) {
      text += fmt::format("{} {} {} {} {} {}\n", own, in_quotes(source.entry.tool),
                          describe_slot(variant), stamp_of(variant), variant.fingerprint,
                          variant.resources);
    }
  }
  return text;
}

bool Catalog::covers(const DeviceKey& device) const {
  return std::ranges::any_of(
      sources_, [&](const Source& source) { return same_device(source.entry.device, device); });
}

std::string Catalog::describe_devices() const {
  constexpr std::size_t most_listed = 20;
  std::set<std::string> devices;
  for (const Source& source : sources_) {
    devices.insert(describe(source.entry.device));
    if (devices.size() > most_listed) return fmt::format("{} and more", fmt::join(devices, ", "));
  }
  return devices.empty() ? "no device" : fmt::format("{}", fmt::join(devices, ", "));
}

}  // namespace launchfit::detail::inline profiles
