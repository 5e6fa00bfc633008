#include "config/src/limits_option.hpp"

#include <spdlog/fmt/fmt.h>

#include <charconv>
#include <set>

#include <launchfit/errors.hpp>
#include "config/src/option_sources.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline config {
namespace {

bool names_kernels(std::string_view name) {
  const std::size_t bracket = name.rfind('[');
  if (bracket == 0 || bracket == std::string_view::npos || !name.ends_with(']')) return false;
  const std::string_view index = name.substr(bracket + 1, name.size() - bracket - 2);
  int number = -1;
  std::from_chars(index.data(), index.data() + index.size(), number);
  return index == "*" || (number >= 0 && index == std::to_string(number));
}

void check_name(const std::string& name, const std::string& place) {
  if (names_kernels(name)) return;
  throw InputError(
      fmt::format("{}: {} does not name a kernel; write Tool[index], or Tool[*] for all of a "
                  "tool's kernels",
                  place, in_quotes(name)));
}

void set_limit(ExtraLimits& limits, const std::string& key, const Setting& value) {
  if (key == "block_multiple") {
    limits.block_multiple = count_of(value, 1);
  } else if (key == "max_block") {
    limits.max_block = count_of(value, 0);
  } else if (key == "max_grid") {
    limits.max_grid = count_of(value, 0);
  } else if (key == "power_of_two_blocks") {
    limits.power_of_two_blocks = flag_of(value);
  } else if (key == "learn") {
    limits.learn = flag_of(value);
  } else if (key.find(':') != std::string::npos) {
    throw InputError(value.place + ": has no value; put a space after the colon");
  } else {
    const std::vector<std::string> keys{"block_multiple", "max_block", "max_grid",
                                        "power_of_two_blocks", "learn"};
    throw InputError(fmt::format("{}: unknown limit; did you mean {}? It may be {}", value.place,
                                 nearest_match(key, keys).word, alternatives(keys)));
  }
}

void read_kernels(const YAML::Node& kernels, const PlaceOf& place_of, LimitsByKernel& limits,
                  std::set<std::string>& listed) {
  if (!kernels.IsNull() && !kernels.IsMap()) {
    throw InputError(place_of(kernels) + ": expected the form \"Tool[0]: {max_grid: 1024}\"");
  }
  for (const auto& kernel : kernels) {
    const std::string& name = kernel.first.Scalar();
    check_name(name, place_of(kernel.first));
    const std::string place = fmt::format("{}: {}", place_of(kernel.first), in_quotes(name));
    if (!kernel.second.IsMap()) {
      throw InputError(place + ": expected a mapping, such as {max_grid: 1024} or {learn: false}");
    }
    if (!listed.insert(name).second) throw InputError(place + " is listed twice; keep one");
    ExtraLimits& entry = limits[name];
    std::set<std::string> seen;
    for (const auto& item : kernel.second) {
      const std::string& key = item.first.Scalar();
      Setting value{.place = fmt::format("{}: {}: {}", place_of(item.first), in_quotes(name),
                                         in_quotes(key))};
      if (!seen.insert(key).second) throw InputError(value.place + " is set twice; keep one");
      if (item.second.IsScalar()) value.items.push_back(item.second.Scalar());
      set_limit(entry, key, value);
    }
  }
}

}  // namespace

void add_kernel_limits(Options& options, const std::vector<YAML::Node>& mappings,
                       const PlaceOf& place_of) {
  std::set<std::string> listed;
  for (const YAML::Node& mapping : mappings)
    read_kernels(mapping, place_of, options.kernel_limits, listed);
}

void check_kernel_limits(const Options& options) {
  for (const auto& [name, limits] : options.kernel_limits) {
    check_name(name, "KernelLimits");
    if (limits.block_multiple >= 1 && limits.max_block >= 0 && limits.max_grid.value_or(0) >= 0) {
      continue;
    }
    throw InputError(
        fmt::format("KernelLimits: {}: block_multiple must be 1 or more, and max_block and "
                    "max_grid must not be negative",
                    in_quotes(name)));
  }
}

}  // namespace launchfit::detail::inline config
