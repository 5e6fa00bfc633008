#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "profiles/src/profile_format.hpp"
#include "profiles/src/variants.hpp"
#include "support/join.hpp"

namespace launchfit::detail::inline profiles {
namespace {

using nlohmann::json;
using Lines = std::vector<std::string>;

std::string raw_member(std::string_view key, std::string_view value_text) {
  return fmt::format("{}: {}", json(key).dump(), value_text);
}

std::string member(std::string_view key, const json& value) {
  return raw_member(key, value.dump(-1, ' ', false, json::error_handler_t::replace));
}

void add_unknown(Lines& members, const UnknownKeys& unknown) {
  for (const auto& [key, value_text] : unknown) members.push_back(raw_member(key, value_text));
}

void add_gain(Lines& members, float gain) {
  if (gain > 0) members.push_back(raw_member("gain", fmt::format("{:.4g}", gain)));
}

std::string one_line_object(const Lines& members) {
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

/// An item to a line, between the two `brackets`, for a value that starts at column `indent`.
std::string block(std::string_view brackets, const Lines& items, std::size_t indent) {
  if (items.empty()) return std::string{brackets};
  const std::string margin = fmt::format("\n{:{}}", "", indent);
  const std::string separator = fmt::format(",{}  ", margin);
  return fmt::format("{}{}  {}{}{}", brackets[0], margin, fmt::join(items, separator), margin,
                     brackets[1]);
}

std::string format_band(const Band& band) {
  Lines members{member("usage_start", band.usage_start), member("usage_end", band.usage_end),
                member("grid_x", band.sizes.grid_x),     member("grid_y", band.sizes.grid_y),
                member("grid_z", band.sizes.grid_z),     member("block_x", band.sizes.block_x),
                member("block_y", band.sizes.block_y),   member("block_z", band.sizes.block_z),
                member("origin", to_string(band.origin))};
  if (band.size_class != any_size) {
    members.insert(members.begin(), member("size_class", band.size_class));
  }
  if (band.time_us) members.push_back(member("time_us", *band.time_us));
  add_gain(members, band.gain);
  if (!band.fingerprint.empty()) members.push_back(member("fingerprint", band.fingerprint));
  if (band.stamped) members.push_back(member("stamp", stamp_of(band)));
  if (band.provisional) members.push_back(member("provisional", true));
  if (band.withdrawn != 0)
    members.push_back(member("withdrawn_sizes", fmt::format("{:08x}", band.withdrawn)));
  add_unknown(members, band.unknown);
  return one_line_object(members);
}

Lines format_bands(const KernelRecord& kernel, bool sized) {
  Lines lines;
  for (const Band& band : kernel.bands) {
    if ((band.size_class != any_size) == sized) lines.push_back(format_band(band));
  }
  return lines;
}

std::string format_kernel_info(const KernelRecord& kernel) {
  Lines members;
  if (!kernel.symbol.empty()) members.push_back(member("symbol", kernel.symbol));
  if (kernel.used) members.push_back(member("used", *kernel.used));
  if (kernel.block_hint != 0) members.push_back(member("block_hint", kernel.block_hint));
  if (kernel.grid_hint != 0) members.push_back(member("grid_hint", kernel.grid_hint));
  add_unknown(members, kernel.unknown);
  if (const Lines sized = format_bands(kernel, true); !sized.empty()) {
    members.push_back(raw_member("sized_bands", block("[]", sized, 6)));
  }
  return one_line_object(members);
}

template <typename Triple>
std::string triple_member(std::string_view key, const Triple& triple) {
  return raw_member(key, fmt::format("[{}, {}, {}]", triple.x, triple.y, triple.z));
}

std::string format_parameters(const Parameters& parameters) {
  Lines members;
  for (const Parameters::Item& item : parameters) {
    const auto add = [&](const auto& value) { members.push_back(member(item.first, value)); };
    std::visit(add, item.second.held());
  }
  std::ranges::sort(members);
  return one_line_object(members);
}

void add_geometry(Lines& members, const Geometry& geometry) {
  members.push_back(triple_member("block", geometry.block));
  if (const auto& items = geometry.items_per_block)
    members.push_back(triple_member("items_per_block", *items));
  if (const auto& most = geometry.max_grid) members.push_back(triple_member("max_grid", *most));
  if (geometry.grid_multiple != Extent{})
    members.push_back(triple_member("grid_multiple", geometry.grid_multiple));
  if (geometry.shared_bytes != 0) members.push_back(member("shared_bytes", geometry.shared_bytes));
  if (geometry.cooperative) members.push_back(member("cooperative", true));
}

std::string format_entry(const Entry& entry) {
  Lines kernels;
  Lines infos;
  for (const KernelRecord& kernel : entry.kernels) {
    kernels.push_back(block("[]", format_bands(kernel, false), 6));
    infos.push_back(format_kernel_info(kernel));
  }
  while (!infos.empty() && infos.back() == "{}") infos.pop_back();

  const DeviceKey& device = entry.device;
  Lines members{member("device", device.name), member("name", entry.tool),
                member("format_version", format_version)};
  if (!device.capability.empty())
    members.push_back(member("compute_capability", device.capability));
  if (device.sm_count != 0) members.push_back(member("sm_count", device.sm_count));
  add_unknown(members, entry.unknown);
  members.push_back(raw_member("kernels", block("[]", kernels, 4)));
  if (!infos.empty()) members.push_back(raw_member("kernel_info", block("[]", infos, 4)));
  Lines variants;
  std::ranges::transform(entry.variants, std::back_inserter(variants), format_variant);
  if (!variants.empty()) members.push_back(raw_member("tuned_variants", block("[]", variants, 4)));
  return block("{}", members, 2);
}

}  // namespace

std::string format_variant(const TunedVariant& variant) {
  Lines members{member("index", variant.index)};
  const auto add_unless_empty = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) members.push_back(member(key, text));
  };
  if (variant.size.x != unspecified_size)
    members.push_back(triple_member("problem_size", variant.size));
  members.push_back(member("usage_start", variant.usage_start));
  members.push_back(member("usage_end", variant.usage_end));
  add_unless_empty("pins", variant.pins);
  members.push_back(raw_member("parameters", format_parameters(variant.parameters)));
  if (variant.geometry) add_geometry(members, *variant.geometry);
  members.push_back(member("origin", to_string(variant.origin)));
  if (variant.time_us) members.push_back(member("time_us", *variant.time_us));
  add_gain(members, variant.gain);
  if (variant.error) members.push_back(member("error", *variant.error));
  Lines checks;
  for (const auto& [output, against] : variant.checks) checks.push_back(member(output, against));
  if (!checks.empty()) members.push_back(raw_member("checked_against", one_line_object(checks)));
  if (variant.is_cold) members.push_back(member("cold_cache", true));
  if (!variant.options.empty()) members.push_back(member("tuned_options", variant.options));
  if (!variant.objective.empty()) {
    members.push_back(raw_member(
        "tuned_for",
        one_line_object({member("objective", variant.objective), member("cost", variant.cost)})));
  }
  add_unless_empty("cut_short", variant.cut_short);
  add_unless_empty("fingerprint", variant.fingerprint);
  add_unless_empty("resources", variant.resources);
  if (variant.stamped) members.push_back(member("stamp", stamp_of(variant)));
  add_unknown(members, variant.unknown);
  return one_line_object(members);
}

std::string format_profile(const Profile& profile) {
  Lines entries;
  for (const Entry& entry : profile) entries.push_back(format_entry(entry));
  return block("[]", entries, 0) + "\n";
}

}  // namespace launchfit::detail::inline profiles
