#include "service/src/plan.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "config/src/text.hpp"

namespace launchfit::detail {
namespace {

void report_stale(const Plan& plan, const Offers& offers, Warnings& warnings) {
  const std::string kernel = plan.kernel->key.describe();
  if (offers.bands.empty() && !offers.outdated.empty()) {
    const Source& source = *offers.outdated.front();
    const auto index = static_cast<std::size_t>(plan.kernel->key.index);
    warnings.problem(fmt::format(
        "{}, kernels[{}]: stale and not served: these bands are for {}, and {} is {}; if that is "
        "the same kernel, remove its \"symbol\"",
        source.place(), index, in_quotes(source.entry.kernels[index].symbol), kernel,
        in_quotes(plan.resources.symbol)));
  }
  // Another architecture's build always differs, so borrowed bands are not compared.
  const std::string now = fingerprint_of(plan.resources);
  const auto stale = std::ranges::find_if(offers.bands, [&](const Offer& offer) {
    return !offer.from_alias && !offer.band->fingerprint.empty() && offer.band->fingerprint != now;
  });
  if (stale == offers.bands.end()) return;
  warnings.problem(fmt::format(
      "{}: stale: {} had {} and now has {}. A legal band is still served; measure it again, "
      "delete it, or remove its \"fingerprint\" to keep it",
      stale->place(), kernel, in_quotes(stale->band->fingerprint), in_quotes(now)));
}

AcceptedBand adapted(const Offer& offer, const LaunchRules& rules) {
  const Band& band = *offer.band;
  if (offer.from_alias) {
    return {offer, rules.scaled(band.sizes, offer.source->entry.device.sm_count), Origin::Borrowed};
  }
  // With no stamp to vouch for it, an "occupancy" size that is not today's may be an edit.
  const bool edited = band.origin == Origin::Occupancy && !band.stamped;
  return {offer, band.sizes, edited ? Origin::File : band.origin};
}

}  // namespace

const std::string& Plan::symbol() const {
  const bool is_recorded = resources.symbol.empty() && !bands.empty();
  return is_recorded ? bands.front().offer.record().symbol : resources.symbol;
}

std::string fingerprint_of(const KernelResources& resources) {
  return fmt::format("regs={} shared={} local={} threads={}", resources.registers,
                     resources.static_shared_bytes, resources.local_bytes, resources.max_threads);
}

Plan make_plan(const Registration& kernel, const Gpu& gpu, ILoadedKernel& loaded,
               const Catalog& catalog, Warnings& warnings) {
  const LaunchRules rules{gpu.description, kernel, loaded, 0};
  Plan plan{&kernel, &gpu, loaded.resources(), rules.occupancy().launch};
  const Offers offers = catalog.offers(
      {gpu.description.key(), gpu.alias, kernel.key.tool, kernel.key.index, plan.resources.symbol});
  report_stale(plan, offers, warnings);

  for (const Offer& offer : offers.bands) {
    // An earlier run's note of this very size adds nothing, and would hide what the occupancy API
    // says for other amounts of dynamic memory.
    const bool is_note = offer.band->origin == Origin::Occupancy && !offer.from_alias;
    if (is_note && offer.band->sizes == plan.occupancy) continue;

    const AcceptedBand band = adapted(offer, rules);
    const auto fault = rules.fault(band.sizes);
    if (!fault) {
      plan.bands.push_back(band);
    } else if (offer.from_alias) {
      warnings.notice(fmt::format("{}: not borrowed for {} on {}: {}", offer.place(),
                                  kernel.key.describe(), in_quotes(gpu.description.name), *fault));
    } else {
      warnings.problem(fmt::format("{}: refused for {}: {}; correct or delete the band",
                                   offer.place(), kernel.key.describe(), *fault));
    }
  }
  if (!plan.bands.empty() && plan.bands.front().offer.record().symbol == plan.resources.symbol) {
    std::string{}.swap(plan.resources.symbol);
  }
  return plan;
}

}  // namespace launchfit::detail
