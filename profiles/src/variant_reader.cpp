#include "profiles/src/variant_reader.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

using nlohmann::json;

/// Null if the key is absent, and else three items, of which the last two default to 1.
json read_triple(JsonFields& fields, std::string_view key) {
  json items = fields.array_or_empty(key);
  if (items.empty()) return nullptr;
  if (items.size() > 3)
    fields.refuse(fmt::format("\"{}\" has over three items; give x, y and z", key));
  while (items.size() < 3) items.push_back(1);
  return items;
}

std::optional<Extent> read_extent(JsonFields& fields, std::string_view key) {
  const json items = read_triple(fields, key);
  if (items.is_null()) return std::nullopt;
  return Extent{fields.to_integer(key, items[0]), fields.to_integer(key, items[1]),
                fields.to_integer(key, items[2])};
}

ProblemSize read_problem_size(JsonFields& fields) {
  const json items = read_triple(fields, "problem_size");
  if (items.is_null()) return {};
  const auto extent = [&](const json& item) {
    const std::int64_t count =
        item.is_number() ? parameter_value(item).value_or(-1).try_as<std::int64_t>().value_or(-1)
                         : -1;
    if (count < 0) fields.refuse("\"problem_size\" must hold whole numbers of 0 or more");
    return count;
  };
  return {extent(items[0]), extent(items[1]), extent(items[2])};
}

Parameters read_parameters(JsonFields& fields) {
  const json members = fields.object("parameters");
  if (members.size() > max_parameters)
    fields.refuse(fmt::format("is over the limit of {} parameters; remove some", max_parameters));
  Parameters parameters;
  for (const auto& [name, member] : members.items()) {
    std::optional<Value> value = parameter_value(member);
    if (!value)
      fields.refuse(
          fmt::format("the parameter {} must be a number, text, true or false", in_quotes(name)));
    parameters.set(name, *std::move(value));
  }
  return parameters;
}

std::optional<Geometry> read_geometry(JsonFields& fields) {
  const std::optional<Extent> block = read_extent(fields, "block");
  const Geometry geometry{.block = block.value_or(Extent{}),
                          .items_per_block = read_extent(fields, "items_per_block"),
                          .max_grid = read_extent(fields, "max_grid"),
                          .grid_multiple = read_extent(fields, "grid_multiple").value_or(Extent{}),
                          .shared_bytes = fields.integer_or("shared_bytes", 0),
                          .cooperative = fields.optional_flag("cooperative").value_or(false)};
  if (block) return geometry;
  if (geometry.items_per_block || geometry.max_grid || geometry.grid_multiple != Extent{} ||
      geometry.shared_bytes != 0 || geometry.cooperative) {
    fields.refuse("has part of a geometry but no \"block\"; add it");
  }
  return std::nullopt;
}

// Earlier releases kept any value under these two keys, so one of another type stays an unknown
// key.

OutputChecks read_checks(JsonFields& fields) {
  const nlohmann::json* const checks = fields.peek("checked_against");
  if (checks == nullptr || !checks->is_object() || checks->empty() ||
      !std::ranges::all_of(*checks, &nlohmann::json::is_string))
    return {};
  return fields.take("checked_against");
}

bool read_is_cold(JsonFields& fields) {
  const nlohmann::json* const flag = fields.peek("cold_cache");
  return flag != nullptr && *flag == true && fields.take("cold_cache") == true;
}

/// A profile may already use this key for something else, which then stays as it is.
void read_objective(JsonFields& fields, TunedVariant& variant) {
  const nlohmann::json* const held = fields.peek("tuned_for");
  if (held == nullptr || !held->is_object() || held->size() != 2) return;
  const nlohmann::json objective = held->value("objective", nlohmann::json{});
  const nlohmann::json cost = held->value("cost", nlohmann::json{});
  if (!objective.is_string() || objective.get<std::string>().empty() || !cost.is_number()) return;
  variant.objective = objective;
  variant.cost = cost;
  fields.take("tuned_for");
}

}  // namespace

Origin read_origin(JsonFields& fields, std::initializer_list<Origin> allowed) {
  const std::string word = folded(fields.text_or_empty("origin"));
  if (word.empty()) return Origin::File;
  const auto name_of = [](Origin origin) { return to_string(origin); };
  const Origin* const found = std::ranges::find(allowed, word, name_of);
  if (found != allowed.end()) return *found;
  std::vector<std::string> names;
  std::ranges::transform(allowed, std::back_inserter(names), name_of);
  fields.refuse(fmt::format("unknown origin {}; use {}", in_quotes(word), alternatives(names)));
}

std::optional<double> read_time(JsonFields& fields) {
  const std::optional<double> time_us = fields.optional_number("time_us");
  if (time_us && *time_us <= 0) fields.refuse("\"time_us\" must be above 0, or left out");
  return time_us;
}

float read_gain(JsonFields& fields) {
  // Profiles may already use this key for something else, which then stays as it is.
  const nlohmann::json* const held = fields.peek("gain");
  const float gain = held != nullptr && held->is_number() ? gain_of(held->get<double>(), 1) : 0;
  if (gain > 0) fields.take("gain");
  return gain;
}

TunedVariant read_variant(JsonFields fields) {
  TunedVariant variant{.index = fields.integer_or("index", 0),
                       .size = read_problem_size(fields),
                       .usage_start = fields.integer_or("usage_start", 0),
                       .usage_end = fields.integer_or("usage_end", max_usage),
                       .pins = fields.text_or_empty("pins"),
                       .parameters = read_parameters(fields),
                       .geometry = read_geometry(fields),
                       .origin = read_origin(fields, {Origin::Pinned, Origin::Tuned, Origin::File}),
                       .time_us = read_time(fields),
                       .error = fields.optional_number("error"),
                       .fingerprint = fields.text_or_empty("fingerprint"),
                       .resources = fields.text_or_empty("resources"),
                       .cut_short = fields.text_or_empty("cut_short"),
                       .gain = read_gain(fields),
                       .checks = read_checks(fields),
                       .is_cold = read_is_cold(fields)};
  if (variant.index < 0 || variant.index > max_kernel_index) {
    fields.refuse(fmt::format("\"index\" must be from 0 to {}", max_kernel_index));
  }
  read_objective(fields, variant);
  if (const nlohmann::json* const held = fields.peek("tuned_options");
      held != nullptr && held->is_array() && !held->empty() &&
      std::ranges::all_of(*held, &nlohmann::json::is_string))
    variant.options = fields.take("tuned_options").get<std::vector<std::string>>();
  const std::string stamp = fields.text_or_empty("stamp");
  const std::string unedited = stamp_of(variant);
  variant.stamped = stamp == unedited;
  // What was measured before an edit says nothing of it now.
  if (!stamp.empty() && !stamp.ends_with(unedited.substr(unedited.find(':')))) {
    if (variant.origin == Origin::Tuned) variant.origin = Origin::File;
    variant.time_us = variant.error = std::nullopt;
    variant.gain = 0;
    variant.checks.clear();
    variant.is_cold = false;
    variant.objective.clear();
    variant.cost = 0;
    variant.options.clear();
    variant.resources.clear();
    variant.cut_short.clear();
  }
  variant.unknown = fields.rest();
  return variant;
}

}  // namespace launchfit::detail::inline profiles
