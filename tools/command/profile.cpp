#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "profiles/src/catalog.hpp"
#include "profiles/src/check.hpp"
#include "profiles/src/diff.hpp"
#include "profiles/src/merge.hpp"
#include "profiles/src/profile_format.hpp"
#include "profiles/src/save.hpp"
#include "profiles/src/variants.hpp"
#include "support/text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {
namespace {

std::vector<std::filesystem::path> files_of(const ProfileArguments& arguments) {
  std::vector<std::filesystem::path> files;
  for (const std::string& input : arguments.files) {
    const std::size_t before = files.size();
    std::ranges::copy(profile_files(input), std::back_inserter(files));
    if (files.size() == before)
      throw InputError(input + ": holds no .json file; name another folder");
  }
  return files;
}

std::string class_text(SizeClass size_class) {
  return size_class == any_size ? "" : fmt::format(" ({})", describe_size_class(size_class));
}

Row band_cells(const Band& band) {
  const LaunchConfiguration& sizes = band.sizes;
  return {fmt::format("{}-{}{}", band.usage_start, band.usage_end, class_text(band.size_class)),
          extent_text(sizes.grid_x, sizes.grid_y, sizes.grid_z),
          extent_text(sizes.block_x, sizes.block_y, sizes.block_z), to_string(band.origin),
          band.time_us ? fmt::format("{:.4g}", *band.time_us) : "-"};
}

void show_variants(const std::vector<TunedVariant>& variants) {
  std::vector<Row> rows{
      {"index", "size", "usage", "block", "origin", "time_us", "error", "parameters"}};
  for (const TunedVariant& variant : variants) {
    const auto [x, y, z] = variant.geometry.value_or(Geometry{}).block;
    rows.push_back(
        {std::to_string(variant.index), size_text(variant.size),
         fmt::format("{}-{}", variant.usage_start, variant.usage_end),
         variant.geometry ? extent_text(x, y, z) : "-", to_string(variant.origin),
         variant.time_us ? fmt::format("{:.4g}{}", *variant.time_us, variant.is_cold ? " cold" : "")
                         : "-",
         variant.error ? fmt::format("{:.2g}", *variant.error) : "unchecked",
         variant.parameters.text() + (variant.pins.empty() ? "" : " (pins " + variant.pins + ")") +
             (variant.objective.empty() ? "" : " (for " + variant.objective + ")")});
  }
  print_table(rows);
}

void show_entry(const Entry& entry) {
  fmt::print("\n{} on {}\n", in_quotes(entry.tool), describe(entry.device));
  std::vector<Row> rows{{"index", "usage", "grid", "block", "origin", "time_us", "used", "symbol"}};
  for (std::size_t index = 0; index < entry.kernels.size(); ++index) {
    const KernelRecord& kernel = entry.kernels[index];
    std::string used = "-";
    if (kernel.used) used = *kernel.used ? "yes" : "no";
    for (const Band& band : kernel.bands) {
      Row& row = rows.emplace_back(band_cells(band));
      row.insert(row.begin(), std::to_string(index));
      row.insert(row.end(), {used, kernel.symbol});
    }
  }
  if (rows.size() > 1 || entry.variants.empty()) print_table(rows);
  if (!entry.variants.empty()) show_variants(entry.variants);
}

std::string variant_text(const std::optional<TunedVariant>& variant) {
  return variant ? format_variant(*variant) : "null";
}

std::string band_text(const std::optional<Band>& band) {
  return band ? fmt::format("{} ({})", describe(band->sizes), to_string(band->origin)) : "no band";
}

Json band_json(const std::optional<Band>& band) {
  return band ? to_json(band->sizes, band->origin) : Json{};
}

}  // namespace

ExitStatus profile_check(const ProfileArguments& arguments) {
  ExitStatus status = Done;
  Json findings = Json::array();
  for (const std::filesystem::path& file : files_of(arguments)) {
    try {
      for (const auto& [place, cause] : check_profile(read_profile(file))) {
        status = std::max(status, No);
        findings.push_back({{"file", file.string()}, {"place", place}, {"cause", cause}});
        if (!arguments.json) fmt::print("{}: {}: {}\n", file.string(), place, cause);
      }
    } catch (const InputError& error) {
      print_message("error", error.what());
      status = BadInput;
    }
  }
  if (arguments.json) print_json({{"findings", findings}});
  if (!arguments.json && status == Done) fmt::print("No findings.\n");
  return status;
}

ExitStatus profile_show(const ProfileArguments& arguments) {
  Profile all;
  const char* gap = "";
  for (const std::filesystem::path& file : files_of(arguments)) {
    Profile profile = read_profile(file);
    if (arguments.json) {
      std::ranges::move(profile, std::back_inserter(all));
      continue;
    }
    fmt::print("{}{}{}\n", std::exchange(gap, "\n"), file.string(),
               profile.empty() ? ": no entries" : "");
    for (const Entry& entry : profile) show_entry(entry);
  }
  if (arguments.json) fmt::print("{}", format_profile(all));
  return Done;
}

ExitStatus profile_diff(const ProfileArguments& arguments) {
  const Profile before = read_profile(arguments.files.at(0));
  const Profile after = read_profile(arguments.files.at(1));
  const auto [differences, variants] = diff_profiles(before, after);
  Json listed = Json::array();
  for (const Difference& change : differences) {
    if (arguments.json) {
      listed.push_back({{"device", change.device.name},
                        {"tool", change.tool},
                        {"index", change.index},
                        {"usage_start", change.usage_start},
                        {"usage_end", change.usage_end},
                        {"before", band_json(change.before)},
                        {"after", band_json(change.after)}});
      if (change.size_class != any_size) listed.back()["size_class"] = change.size_class;
    } else {
      fmt::print("{} on {}, kernel {}, usage {}-{}{}: {} -> {}\n", in_quotes(change.tool),
                 describe(change.device), change.index, change.usage_start, change.usage_end,
                 class_text(change.size_class), band_text(change.before), band_text(change.after));
    }
  }
  Json report{{"differences", listed}};
  for (const auto& [device, tool, slot, old_variant, new_variant] : variants) {
    if (arguments.json) {
      report["variant_differences"].push_back({{"device", device.name},
                                               {"tool", tool},
                                               {"before", Json::parse(variant_text(old_variant))},
                                               {"after", Json::parse(variant_text(new_variant))}});
    } else {
      fmt::print("{} on {}, {}:\n  - {}\n  + {}\n", in_quotes(tool), describe(device), slot,
                 variant_text(old_variant), variant_text(new_variant));
    }
  }
  if (arguments.json) print_json(report);
  return differences.empty() && variants.empty() ? Done : No;
}

ExitStatus profile_merge(const ProfileArguments& arguments) {
  std::vector<Profile> inputs;
  for (const std::filesystem::path& file : files_of(arguments)) {
    for (const auto& [place, cause] : check_profile(inputs.emplace_back(read_profile(file)))) {
      print_message("warning", fmt::format("{}: {}: {}", file.string(), place, cause));
    }
  }
  Profile all;
  for (const Profile& input : inputs) merge_into(all, input);
  save_profile(all, arguments.output);
  return Done;
}

}  // namespace launchfit::tools
