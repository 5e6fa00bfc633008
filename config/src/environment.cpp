#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cstdlib>

#include <launchfit/errors.hpp>
#include "config/src/limits_option.hpp"
#include "config/src/option_sources.hpp"
#include "support/text.hpp"
#include "support/yaml_document.hpp"

namespace launchfit::detail::inline config {
namespace {

constexpr const char* config_variable = "LAUNCHFIT_CONFIG";

/// Sites have variables such as LAUNCHFIT_ROOT, so only a near miss counts as a misspelling.
void refuse_misspelt_variables() {
  constexpr std::size_t near_miss_edits = 2;
  std::vector<std::string> known{config_variable};
  for (const OptionKey& key : option_keys()) known.emplace_back(key.variable);

  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (!name.starts_with("LAUNCHFIT_")) continue;
    const NearestMatch match = nearest_match(name, known);
    if (match.word != name && match.edits <= near_miss_edits) {
      throw InputError(fmt::format("unknown environment variable {}; did you mean {}?",
                                   in_quotes(name), match.word));
    }
  }
}

Setting setting_of(const OptionKey& key, std::string_view value) {
  Setting setting{.place = std::string{key.variable}};
  if (std::holds_alternative<Paths Options::*>(key.member)) {
    setting.items = split(value, ':');
  } else if (std::holds_alternative<Aliases Options::*>(key.member)) {
    for (const std::string& alias : split(value, ';')) {
      const std::vector<std::string> names = split(alias, '=');
      if (names.size() != 2) {
        throw InputError(fmt::format("{}: expected DEVICE=LENDER, with ; between aliases, found {}",
                                     key.variable, in_quotes(alias)));
      }
      setting.pairs.emplace_back(names[0], names[1]);
    }
  } else {
    setting.items.emplace_back(value);
  }
  return setting;
}

/// Each piece between semicolons is a line of the YAML mapping.
void apply_limits(Options& options, const OptionKey& key, std::string_view value) {
  std::vector<YAML::Node> lines;
  for (const std::string& line : split(value, ';')) {
    lines.push_back(only_document(line, key.variable));
  }
  add_kernel_limits(options, lines,
                    [&](const YAML::Node& /*node*/) { return std::string{key.variable}; });
}

/// Job scripts often export a variable with nothing in it; that reads as unset.
std::string_view value_of(const std::string& variable) {
  const char* const value = std::getenv(variable.c_str());
  return value == nullptr ? "" : trimmed(value);
}

}  // namespace

void apply_environment(Options& options) {
  refuse_misspelt_variables();
  if (const auto file = value_of(config_variable); !file.empty()) apply_options_file(options, file);
  for (const OptionKey& key : option_keys()) {
    const std::string_view value = value_of(std::string{key.variable});
    if (value.empty()) continue;
    if (std::holds_alternative<LimitsByKernel Options::*>(key.member)) {
      apply_limits(options, key, value);
    } else {
      apply_setting(options, key, setting_of(key, value));
    }
  }
  options.use_environment = false;
}

}  // namespace launchfit::detail::inline config
