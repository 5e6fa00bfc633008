#include "service/src/plan.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

/// Another architecture's build always differs, so borrowed bands are not compared.
bool is_stale(const ProfileMatch& match, const std::string& fingerprint) {
  return !match.from_alias && !match.band->fingerprint.empty() &&
         match.band->fingerprint != fingerprint;
}

void report_stale(const Plan& plan, const ProfileMatches& matches, bool learns,
                  Warnings& warnings) {
  const std::string kernel = plan.kernel->key.describe();
  if (matches.bands.empty() && !matches.outdated.empty()) {
    const Source& source = *matches.outdated.front();
    const auto index = static_cast<std::size_t>(plan.kernel->key.index);
    std::string message = fmt::format(
        "{}, kernels[{}]: stale and not served: these bands are for {}, and {} is {}; if that is "
        "the same kernel, remove its \"symbol\"",
        source.place(), index, in_quotes(source.entry.kernels[index].symbol), kernel,
        in_quotes(plan.resources.symbol));
    if (learns) {
      warnings.notice(std::move(message));
    } else {
      warnings.problem(std::move(message));
    }
  }
  const std::string now = plan.fingerprint();
  const auto stale = std::ranges::find_if(
      matches.bands, [&](const ProfileMatch& match) { return is_stale(match, now); });
  if (stale == matches.bands.end()) return;
  if (learns && stale->band->origin != Origin::Pinned) {
    warnings.notice(fmt::format("{}: stale: {} had {} and now has {}, so it is learned again",
                                stale->place(), kernel, in_quotes(stale->band->fingerprint),
                                in_quotes(now)));
    return;
  }
  warnings.problem(fmt::format(
      "{}: stale: {} had {} and now has {}. A legal band is still served; measure it again, "
      "delete it, or remove its \"fingerprint\" to keep it",
      stale->place(), kernel, in_quotes(stale->band->fingerprint), in_quotes(now)));
}

/// Whether a band need not even be looked at. Nothing is said of it.
bool is_passed_over(const ProfileMatch& match, const ProfileMatches& matches, const Plan& plan) {
  const Band& band = *match.band;
  if (band.origin == Origin::Occupancy && band.stamped && plan.kernel->own_sizes) return true;
  // An earlier run's note of the occupancy size would hide what that is now: for other limits, or
  // for other amounts of dynamic memory. One with no stamp may be someone's edit.
  if (band.origin == Origin::Occupancy)
    return !match.from_alias &&
           ((band.stamped && !is_stale(match, plan.fingerprint())) || band.sizes == plan.occupancy);
  if (band.origin != Origin::Learned) return false;
  if (match.source->is_own_output && !plan.kernel->may_be_learned) return true;
  return std::ranges::any_of(
      matches.bands, [&](const ProfileMatch& other) { return withdraws(*other.band, band); });
}

/// Earlier releases would learn a few blocks on little work, to gain a fraction of a microsecond.
bool collapses_for_little(const Band& band, const LaunchConfiguration& occupancy) {
  const bool saves_little = band.gain > 0 && band.time_us && *band.time_us * (band.gain - 1) < 1.5;
  return saves_little && band.size_class == any_size && band.usage_start == 0 &&
         8 * blocks_of(band.sizes) * threads_of(band.sizes) <=
             blocks_of(occupancy) * threads_of(occupancy);
}

bool has_own_block(const LaunchConfiguration& sizes, const Registration& kernel) {
  return kernel.own_sizes && same_block(sizes, *kernel.own_sizes);
}

/// Why a learned band that the kernel's own registration allows is not to be served, if that is so.
std::optional<std::string> risk_of(const AcceptedBand& band, const Plan& plan,
                                   const LaunchRules& rules) {
  if (rules.as_declared().fault(band.sizes)) return std::nullopt;
  if (const auto fault = rules.fault(band.sizes)) return *fault + ", under the KernelLimits option";
  if (has_own_block(band.sizes, *plan.kernel)) return std::nullopt;
  if (const auto fault = rules.for_learning().fault(band.sizes)) {
    return fmt::format(
        "{}. That is a default limit on learned sizes; if the kernel is right beyond it, set {} "
        "for it in KernelLimits",
        *fault, plan.kernel->is_cooperative_by_hint ? "max_grid: 0" : "power_of_two_blocks: false");
  }
  if (plan.kernel->limits.coverage == Coverage::ThreadPerItem ||
      !collapses_for_little(*band.match.band, plan.occupancy))
    return std::nullopt;
  return "its small grid gained under 1.5 us, and would be many times slower on more work; learn "
         "it again, or pin it";
}

AcceptedBand adapted(const ProfileMatch& match, const LaunchRules& rules) {
  const Band& band = *match.band;
  if (match.from_alias) {
    return {match, rules.scaled(band.sizes, match.source->entry.device.sm_count), Origin::Borrowed};
  }
  // With no stamp to vouch for it, an "occupancy" size that is not today's may be an edit.
  const bool edited = band.origin == Origin::Occupancy && !band.stamped;
  return {match, band.sizes, edited ? Origin::File : band.origin};
}

}  // namespace

bool AcceptedBand::is_final_for(const Cell& cell) const {
  if (!match.band->covers(cell.usage_start) || match.band->provisional) return false;
  const SizeClass own = match.band->size_class;
  if (origin == Origin::Pinned) return own == any_size || own == cell.size_class;
  return is_measured(origin) && !is_stale && own == cell.size_class;
}

bool Plan::goes_by_size() const {
  if (kernel->own_sizes && !kernel->has_own_grid()) return true;
  return std::ranges::any_of(
      bands, [](const AcceptedBand& band) { return band.match.band->size_class != any_size; });
}

std::vector<const AcceptedBand*> Plan::bands_for(const Cell& cell) const {
  auto ranked = ranked_for(bands, cell.usage_start, cell.size_class, &AcceptedBand::match);
  if (ranked.empty() || ranked.front()->is_final_for(cell)) return ranked;
  // An earlier run has already challenged the band that an input offers here.
  std::ranges::stable_partition(ranked, [&](const AcceptedBand* band) {
    return band->match.source->is_own_output && band->is_final_for(cell);
  });
  return ranked;
}

Cell Plan::cell_at(int usage) const {
  int start = usage == unknown_usage ? usage : 0;
  int end = std::max(usage, max_usage);
  for (const AcceptedBand& accepted : bands) {
    const Band& band = *accepted.match.band;
    for (const int edge : {band.usage_start, band.usage_end + 1}) {
      if (edge <= usage) start = std::max(start, edge);
      if (edge > usage) end = std::min(end, edge - 1);
    }
  }
  return {static_cast<std::uint8_t>(start), static_cast<std::uint8_t>(end)};
}

const std::string& Plan::symbol() const {
  const bool is_recorded = resources.symbol.empty() && !bands.empty();
  return is_recorded ? bands.front().match.record().symbol : resources.symbol;
}

std::string Plan::fingerprint() const {
  std::string text = fingerprint_of(resources, kernel->declared_limits);
  if (const std::optional<LaunchConfiguration>& own = kernel->own_sizes) {
    text += fmt::format(" own={}x{}x{}/{}x{}x{}", own->grid_x, own->grid_y, own->grid_z,
                        own->block_x, own->block_y, own->block_z);
  }
  return text;
}

std::string fingerprint_of(const KernelResources& resources, const KernelLimits& limits) {
  std::string text =
      fmt::format("regs={} shared={} local={} threads={}", resources.registers,
                  resources.static_shared_bytes, resources.local_bytes, resources.max_threads);
  const auto add_unless_default = [&](const char* name, int KernelLimits::*limit) {
    if (limits.*limit != KernelLimits{}.*limit) text += fmt::format(" {}={}", name, limits.*limit);
  };
  add_unless_default("block_multiple", &KernelLimits::block_multiple);
  add_unless_default("max_block", &KernelLimits::max_block);
  add_unless_default("shared_per_thread", &KernelLimits::shared_bytes_per_thread);
  add_unless_default("dimensions", &KernelLimits::dimensions);
  add_unless_default("max_grid", &KernelLimits::max_grid);
  if (limits.power_of_two_blocks == true) text += " power_of_two";
  if (limits.coverage == Coverage::ThreadPerItem) text += " thread_per_item";
  if (limits.cooperative) text += " cooperative";
  return text;
}

Plan make_plan(const Registration& kernel, const Gpu& gpu, ILoadedKernel& loaded,
               const Catalog& catalog, bool learns, Warnings& warnings) {
  const LaunchRules rules{gpu.description, kernel, loaded, 0};
  const LaunchRules careful = rules.for_learning();
  Plan plan{&kernel, &gpu, loaded.resources(),
            (learns && kernel.may_be_learned ? careful : rules).occupancy().launch};
  plan.id = loaded.id();
  const ProfileMatches matches = catalog.matches(
      {gpu.description.key(), gpu.alias, kernel.key.tool, kernel.key.index, plan.resources.symbol});
  report_stale(plan, matches, learns, warnings);
  if (const std::optional<LaunchConfiguration> own = rules.own_sizes(false)) {
    if (const auto fault = rules.fault(*own)) {
      warnings.notice(fmt::format("{} is not served its own sizes on {}: {}", kernel.key.describe(),
                                  in_quotes(gpu.description.name), *fault));
    }
  }

  for (const ProfileMatch& match : matches.bands) {
    plan.has_unserved_learned_band |= match.band->withdrawn != 0;
    if (is_passed_over(match, matches, plan)) continue;
    AcceptedBand band = adapted(match, rules);
    band.is_stale = is_stale(match, plan.fingerprint());
    const auto fault = rules.fault(band.sizes);
    const auto risk =
        match.band->origin == Origin::Learned ? risk_of(band, plan, rules) : std::nullopt;
    // Only sizes that a person or a tuner chose may start learning beyond its careful defaults.
    const bool is_unchosen = learns && rank(band.origin) < rank(Origin::File);
    if (risk) {
      plan.has_unserved_learned_band = true;
      warnings.notice(
          fmt::format("{}: not served for {}: {}", match.place(), kernel.key.describe(), *risk));
    } else if (!fault) {
      if (!is_unchosen || !careful.fault(band.sizes)) plan.bands.push_back(band);
    } else if (match.from_alias) {
      warnings.notice(fmt::format("{}: not borrowed for {} on {}: {}", match.place(),
                                  kernel.key.describe(), in_quotes(gpu.description.name), *fault));
    } else if (!learns || !band.is_stale || band.origin == Origin::Pinned) {
      warnings.problem(fmt::format("{}: refused for {}: {}; correct or delete the band",
                                   match.place(), kernel.key.describe(), *fault));
    }
  }
  if (!plan.bands.empty() && plan.bands.front().match.record().symbol == plan.resources.symbol) {
    std::string{}.swap(plan.resources.symbol);
  }
  return plan;
}

}  // namespace launchfit::detail::inline service
