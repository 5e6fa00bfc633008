#include "service/src/dump.hpp"

#include <spdlog/fmt/fmt.h>

#include <deque>
#include <map>

#include "profiles/src/bands.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

namespace fs = std::filesystem;

class OutputFile {
 public:
  explicit OutputFile(const fs::path& path) : path_(path) {}

  /// Whether the file has this band already, just as it is served.
  bool holds(const AcceptedBand& band) {
    const fs::path* const input = band.match.source->file;
    const auto [known, is_new] = is_same_.try_emplace(input);
    if (is_new) known->second = same_file(*input, path_);
    return known->second && !band.match.from_alias && band.origin == band.match.band->origin;
  }

 private:
  const fs::path& path_;
  std::map<const fs::path*, bool> is_same_;
};

Band as_saved(const AcceptedBand& accepted, const std::string& fingerprint, bool learns) {
  const Band& band = *accepted.match.band;
  if (accepted.match.from_alias) {
    return {band.usage_start,
            band.usage_end,
            accepted.sizes,
            Origin::Borrowed,
            true,
            {},
            fingerprint,
            {},
            band.size_class};
  }
  Band copy = band;
  copy.is_copy = true;
  // Learning reads the output back, where a pin would outlive the input that it came from.
  copy.origin = learns && accepted.origin == Origin::Pinned ? Origin::File : accepted.origin;
  return copy;
}

std::vector<Band> saved_bands(const Plan& plan, OutputFile& output, bool learns) {
  const std::string fingerprint = plan.fingerprint();
  std::deque<Band> bands{{0, max_usage, plan.occupancy, Origin::Occupancy, true, {}, fingerprint}};
  std::map<SizeClass, BandsByUsage> by_size;
  by_size[any_size].fill(&bands.front());
  for (std::size_t i = plan.bands.size(); i-- > 0;) {
    const AcceptedBand& accepted = plan.bands[i];
    const Band& offered = *accepted.match.band;
    const Band* saved = offered.size_class == any_size ? &bands.front() : nullptr;
    if (accepted.origin != Origin::Occupancy && !accepted.is_stale && !output.holds(accepted)) {
      saved = &bands.emplace_back(as_saved(accepted, fingerprint, learns));
    }
    BandsByUsage& by_usage = by_size[offered.size_class];
    std::fill(by_usage.begin() + offered.usage_start, by_usage.begin() + offered.usage_end + 1,
              saved);
  }
  std::vector<Band> all;
  for (const auto& [size, by_usage] : by_size)
    std::ranges::move(to_bands(by_usage), std::back_inserter(all));
  return all;
}

}  // namespace

KernelRecord& ProfileBuilder::record_of(const Plan& plan) {
  const Registration& kernel = *plan.kernel;
  const auto [position, is_new] =
      positions_.try_emplace({plan.gpu, kernel.key.tool}, profile_.size());
  if (is_new) profile_.push_back({plan.gpu->description.key(), std::string{kernel.key.tool}});

  std::vector<KernelRecord>& records = profile_[position->second].kernels;
  const auto index = static_cast<std::size_t>(kernel.key.index);
  if (index >= records.size()) records.resize(index + 1);
  KernelRecord& record = records[index];
  record.symbol = plan.symbol();
  record.block_hint = kernel.block_hint;
  record.grid_hint = kernel.grid_hint;
  return record;
}

Profile dump_plans(std::span<const Plan* const> plans, const std::set<const Plan*>& used,
                   const Options& options) {
  OutputFile output_file{options.output_file};
  ProfileBuilder builder;
  for (const Plan* plan : plans) {
    KernelRecord& record = builder.record_of(*plan);
    record.bands = saved_bands(*plan, output_file, options.learn);
    record.used = used.contains(plan);
  }
  return std::move(builder).take();
}

std::string digest_plans(std::span<const Plan* const> plans) {
  std::string table;
  for (const Plan* plan : plans) {
    const KernelKey& key = plan->kernel->key;
    table += fmt::format("{}:{} {}\n", key.tool.size(), key.tool, key.index);
    const int usage = plan->gpu->meter->usage();
    for (const AcceptedBand& accepted : plan->bands) {
      const Band& band = *accepted.match.band;
      if (!band.covers(usage) && !accepted.match.lends_to(usage)) continue;
      if (!band.covers(usage)) table += fmt::format("to {} ", band.usage_end);
      // With several sizes, a band's standing decides which of them it serves.
      if (plan->goes_by_size()) {
        table += fmt::format("{} {} ", band.size_class, to_string(accepted.origin));
      }
      table += describe(accepted.sizes) + "\n";
    }
    if (const auto& own = plan->kernel->own_sizes) table += describe(*own) + "\n";
    table += describe(plan->occupancy) + "\n";
  }
  return stable_hash(table);
}

}  // namespace launchfit::detail::inline service
