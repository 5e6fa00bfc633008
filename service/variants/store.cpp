#include "service/variants/store.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/save.hpp"
#include "profiles/src/variants.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

/// Inputs come before the output file, unless that has a faster winner from a finished search of
/// the same problem. Otherwise tuning a shipped shape again would be lost at the next run.
bool improves_on(const VariantMatch& saved, const VariantMatch& input) {
  const TunedVariant& own = *saved.variant;
  const TunedVariant& given = *input.variant;
  return own.origin == Origin::Tuned && given.origin == Origin::Tuned && own.cut_short.empty() &&
         slot_of(own) == slot_of(given) && own.fingerprint == given.fingerprint && own.time_us &&
         own.time_us < given.time_us;
}

}  // namespace

std::optional<Variant> VariantStore::serve(const VariantRequest& request) {
  check_variant_key(request.tool, request.index, request.size);
  const VariantMatches found = matches({request.tool, request.index, request.size});
  for (const VariantMatch& match : found.ranked) {
    const TunedVariant& variant = *match.variant;
    if (!variant.pins.empty()) continue;
    const std::optional<Geometry> geometry =
        request.geometry_of ? request.geometry_of(variant.parameters) : variant.geometry;
    FittedGeometry fitted = fit_geometry(geometry, request.size, target(request.runtime));
    fitted.launch.origin = match.origin_for(request.size, found.usage);
    if (fitted.fault) {
      report(match.place(),
             fmt::format("{}: not served for size {}: {}; tune this size, or correct it",
                         match.place(), size_text(request.size), *fitted.fault),
             fitted.launch.origin != Origin::Borrowed);
      continue;
    }
    if (!match.from_alias && !fitted.resources.empty() && !variant.resources.empty() &&
        fitted.resources != variant.resources) {
      report(match.place(),
             fmt::format("{}: stale: its kernel had {} and now has {}. It is legal and still "
                         "served; tune it again",
                         match.place(), in_quotes(variant.resources), in_quotes(fitted.resources)),
             true);
    }
    return Variant{variant.parameters, fitted.launch};
  }
  return std::nullopt;
}

Profile VariantStore::saved_variants() {
  Profile saved = output()->entries();
  std::erase_if(saved, [](const Entry& entry) { return entry.variants.empty(); });
  for (Entry& entry : saved) entry.kernels.clear();
  return saved;
}

Profile VariantStore::tuned_here() const {
  const std::lock_guard lock{table_mutex()};
  return tuned_here_.entries();
}

Target VariantStore::target(const CallerRuntime& runtime) {
  const Gpu& gpu = gpus_.get(current_device);
  return {platform_, gpu.ordinal, gpu.description, runtime};
}

VariantMatches VariantStore::matches(const VariantQuery& query) {
  const Gpu& gpu = gpus_.get(current_device);
  const DeviceKey device = query.of_any_gpu ? DeviceKey{} : gpu.description.key();
  const MatchQuery wanted{device, gpu.alias, query.tool, query.index};
  VariantMatches found;
  {
    const std::lock_guard lock{table_mutex()};
    found.ranked = tuned_here_.variants(wanted);
  }
  std::vector<VariantMatch> saved;
  if (query.reads_output) {
    found.keeps_alive = output();
    saved = found.keeps_alive->variants(wanted);
  }
  for (const VariantMatch& input : inputs_.catalog().variants(wanted)) {
    const auto better = std::ranges::find_if(
        saved, [&](const VariantMatch& own) { return improves_on(own, input); });
    if (better != saved.end()) found.ranked.push_back(*better);
    found.ranked.push_back(input);
  }
  std::ranges::copy(saved, std::back_inserter(found.ranked));
  const bool has_bands = std::ranges::any_of(found.ranked, [](const VariantMatch& match) {
    return match.variant->usage_end - match.variant->usage_start < max_usage;
  });
  if (has_bands) gpus_.watch_usage(gpu);
  found.usage = gpu.meter->note(slot_of_this_thread());
  rank_variants(found.ranked, query.size, found.usage);
  return found;
}

std::shared_ptr<const Catalog> VariantStore::output() {
  std::unique_lock lock{table_mutex()};
  if (output_) return output_;
  lock.unlock();
  read_output();
  lock.lock();
  return output_;
}

void VariantStore::read_output() {
  auto fresh = std::make_shared<Catalog>();
  std::error_code unknown;
  if (options_.output_sizes && !options_.frozen &&
      std::filesystem::is_regular_file(options_.output_file, unknown)) {
    // What is wrong with it is reported when it is saved to.
    const auto ignore = [](const std::string& /*problem*/) {};
    fresh->read(options_.output_file, ignore, ignore);
  }
  std::shared_ptr<const Catalog> catalog = std::move(fresh);
  const std::lock_guard lock{table_mutex()};
  output_.swap(catalog);
}

void VariantStore::keep(std::string_view tool, const TunedVariant& variant) {
  const Profile profile{{.device = gpus_.get(current_device).description.key(),
                         .tool = std::string{tool},
                         .variants = {variant}}};
  {
    const std::lock_guard lock{table_mutex()};
    tuned_here_.add("this run's results", profile);
  }
  if (!options_.output_sizes || options_.frozen) return;
  try {
    save_or_set_aside(profile, options_.output_file);
  } catch (const SaveError& error) {
    if (options_.strict) throw;
    log_.warning(error.what());
  }
}

void VariantStore::report(const std::string& subject, const std::string& message, bool is_mistake) {
  if (is_mistake && options_.strict) throw InputError(message);
  std::unique_lock lock{table_mutex()};
  const bool is_first_report = reported_.insert(subject).second;
  lock.unlock();
  if (is_first_report) log_.warning(message);
}

}  // namespace launchfit::detail::inline service
