#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "profiles/src/catalog.hpp"
#include "profiles/src/variants.hpp"
#include "support/text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {
namespace {

ExitStatus lookup_variant(const LookupArguments& arguments, const ProblemSize& size,
                          std::vector<VariantMatch> matches) {
  rank_variants(matches, size, arguments.usage);
  for (const VariantMatch& match : matches) {
    const TunedVariant& variant = *match.variant;
    const auto [sizes, fault] =
        variant.geometry ? sizes_for(*variant.geometry, size) : SizedGeometry{};
    if (fault || !variant.pins.empty()) continue;
    const Origin origin = match.origin_for(size, arguments.usage);
    if (arguments.json) {
      Json answer = to_json(sizes, origin);
      answer["shared_bytes"] = variant.geometry.value_or(Geometry{}).shared_bytes;
      answer["parameters"] = to_json(variant.parameters);
      print_json(answer);
    } else {
      print_table({{variant.parameters.text(),
                    fmt::format("{} ({})", variant.geometry ? describe(sizes) : "no sizes",
                                to_string(origin))}});
    }
    return Done;
  }
  throw Error(fmt::format(
      "index {} of {} has no tuned variant that fits size {}; `launchfit profile show` lists them",
      arguments.index, in_quotes(arguments.tool), size_text(size)));
}

}  // namespace

ExitStatus lookup(const LookupArguments& arguments) {
  Catalog catalog;
  for (const std::string& input : arguments.profiles) {
    catalog.read(
        input, [](const std::string& problem) { throw InputError(problem); },
        [](const std::string& finding) { print_message("warning", finding); });
  }
  const DeviceKey device{.name = arguments.device, .sm_count = arguments.sm_count};
  if (!catalog.covers(device)) {
    throw Error(fmt::format("no entry is for {}, so it gets occupancy sizes; the profiles cover {}",
                            describe(device), catalog.describe_devices()));
  }
  const MatchQuery query{device, {}, arguments.tool, arguments.index};
  if (!arguments.size.empty()) {
    return lookup_variant(arguments, problem_size(arguments.size), catalog.variants(query));
  }
  const ProfileMatches matches = catalog.matches(query);
  const SizeClass size_class = arguments.items < 0 ? any_size : size_class_of(arguments.items);
  const Band* const band = matches.best_at(arguments.usage, size_class);
  if (band == nullptr) {
    if (const std::vector variants = catalog.variants(query); !variants.empty()) {
      return lookup_variant(arguments,
                            arguments.items < 0 ? variants.front().variant->size : arguments.items,
                            variants);
    }
    throw Error(
        fmt::format("kernel {} of {} has no band for usage {} on {}, so it gets the occupancy "
                    "size; `launchfit profile show` lists the bands",
                    arguments.index, in_quotes(arguments.tool), arguments.usage, describe(device)));
  }
  const Origin origin = origin_for(*band, band->origin, arguments.usage, size_class);
  if (arguments.json) {
    print_json(to_json(band->sizes, origin));
  } else {
    fmt::print("{} ({})\n", describe(band->sizes), to_string(origin));
  }
  return Done;
}

}  // namespace launchfit::tools
