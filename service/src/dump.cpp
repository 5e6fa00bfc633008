#include "service/src/dump.hpp"

#include <spdlog/fmt/fmt.h>

#include <deque>
#include <map>

#include "profiles/src/bands.hpp"

namespace launchfit::detail {
namespace {

namespace fs = std::filesystem;

class OutputFile {
 public:
  explicit OutputFile(const fs::path& path) : path_(path) {}

  /// Whether the file has this band already, just as it is served.
  bool holds(const AcceptedBand& band) {
    const fs::path* const input = band.offer.source->file;
    const auto [known, is_new] = is_same_.try_emplace(input);
    if (is_new) known->second = same_file(*input, path_);
    return known->second && !band.offer.from_alias && band.origin == band.offer.band->origin;
  }

 private:
  const fs::path& path_;
  std::map<const fs::path*, bool> is_same_;
};

Band as_saved(const AcceptedBand& accepted, const std::string& fingerprint) {
  const Band& band = *accepted.offer.band;
  if (accepted.offer.from_alias) {
    return {band.usage_start, band.usage_end, accepted.sizes, Origin::Borrowed, true, {},
            fingerprint};
  }
  Band copy = band;
  copy.origin = accepted.origin;
  return copy;
}

std::vector<Band> saved_bands(const Plan& plan, OutputFile& output) {
  const std::string fingerprint = fingerprint_of(plan.resources);
  std::deque<Band> bands{{0, max_usage, plan.occupancy, Origin::Occupancy, true, {}, fingerprint}};
  const Band* const occupancy = &bands.front();
  BandsByUsage by_usage{};
  by_usage.fill(occupancy);
  for (std::size_t i = plan.bands.size(); i-- > 0;) {
    const AcceptedBand& accepted = plan.bands[i];
    const bool left_out = accepted.origin == Origin::Occupancy || output.holds(accepted);
    const Band& offered = *accepted.offer.band;
    std::fill(by_usage.begin() + offered.usage_start, by_usage.begin() + offered.usage_end + 1,
              left_out ? occupancy : &bands.emplace_back(as_saved(accepted, fingerprint)));
  }
  return to_bands(by_usage);
}

}  // namespace

Profile dump_plans(std::span<const Plan* const> plans, const std::set<const Plan*>& used,
                   const fs::path& output) {
  OutputFile output_file{output};
  Profile profile;
  std::map<std::pair<const Gpu*, std::string_view>, std::size_t> positions;
  for (const Plan* plan : plans) {
    const Registration& kernel = *plan->kernel;
    const auto [position, is_new] =
        positions.try_emplace({plan->gpu, kernel.key.tool}, profile.size());
    if (is_new) profile.push_back({plan->gpu->description.key(), std::string{kernel.key.tool}});

    std::vector<KernelRecord>& records = profile[position->second].kernels;
    const auto index = static_cast<std::size_t>(kernel.key.index);
    if (index >= records.size()) records.resize(index + 1);
    records[index] = {saved_bands(*plan, output_file), plan->symbol(), used.contains(plan),
                      kernel.block_hint, kernel.grid_hint};
  }
  return profile;
}

std::string digest_plans(std::span<const Plan* const> plans, int usage) {
  std::string table;
  for (const Plan* plan : plans) {
    const KernelKey& key = plan->kernel->key;
    table += fmt::format("{}:{} {}\n", key.tool.size(), key.tool, key.index);
    for (const AcceptedBand& band : plan->bands) {
      if (band.offer.band->covers(usage)) table += describe(band.sizes) + "\n";
    }
    table += describe(plan->occupancy) + "\n";
  }
  return stable_hash(table);
}

}  // namespace launchfit::detail
