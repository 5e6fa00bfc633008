#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <launchfit/options.hpp>

namespace launchfit::detail::inline config {

using Paths = std::vector<std::filesystem::path>;
using Aliases = std::map<std::string, std::string>;
using LimitsByKernel = std::map<std::string, ExtraLimits>;

/// One option, as the YAML file and the environment both know it.
struct OptionKey {
  std::string_view name;
  std::string_view variable;
  std::variant<bool Options::*, double Options::*, std::filesystem::path Options::*,
               Paths Options::*, Usage Options::*, LogLevel Options::*, Aliases Options::*,
               LimitsByKernel Options::*>
      member;
};

std::span<const OptionKey> option_keys();

/// An option's value as written, before it has a type.
struct Setting {
  std::string place;  ///< For messages: file, line and key, or the variable.
  std::vector<std::string> items{};
  std::vector<std::pair<std::string, std::string>> pairs{};
  std::filesystem::path folder{};  ///< What relative paths start from.
};

/// Both throw InputError for any other value.
bool flag_of(const Setting& setting);
int count_of(const Setting& setting, int least);

/// Throws InputError if the setting does not suit the key. `KernelLimits` has a reader of its own.
void apply_setting(Options& options, const OptionKey& key, const Setting& setting);

}  // namespace launchfit::detail::inline config
