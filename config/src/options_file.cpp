#include <spdlog/fmt/fmt.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include <launchfit/errors.hpp>
#include "config/src/limits_option.hpp"
#include "config/src/option_sources.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "support/yaml_document.hpp"

namespace launchfit::detail::inline config {
namespace {

constexpr std::size_t max_options_mebibytes = 1;

const OptionKey& key_named(const std::string& name, const std::string& line) {
  std::vector<std::string> names;
  for (const OptionKey& key : option_keys()) {
    if (key.name == name) return key;
    names.emplace_back(key.name);
  }
  throw InputError(fmt::format("{}: unknown option {}; did you mean {}?", line, in_quotes(name),
                               nearest_match(name, names).word));
}

Setting setting_of(const YAML::Node& value, std::string place, std::filesystem::path folder) {
  Setting setting{.place = std::move(place), .folder = std::move(folder)};
  const auto text = [&](const YAML::Node& node) {
    if (node.IsScalar() || node.IsNull()) return node.Scalar();
    throw InputError(setting.place + ": has a list or mapping where plain text belongs; quote it");
  };
  if (value.IsScalar()) setting.items.push_back(value.Scalar());
  for (const auto& item : value) {
    if (value.IsMap()) {
      setting.pairs.emplace_back(text(item.first), text(item.second));
    } else {
      setting.items.push_back(text(item));
    }
  }
  return setting;
}

}  // namespace

void apply_options_text(Options& options, std::string text, const std::filesystem::path& file) {
  const YAML::Node document = only_document(std::move(text), file);
  if (!document.IsNull() && !document.IsMap()) {
    throw InputError(line_of(file, document.Mark()) +
                     ": expected lines of the form \"Key: value\"");
  }
  std::set<std::string_view> seen;
  for (const auto& item : document) {
    const std::string line = line_of(file, item.first.Mark());
    const OptionKey& key = key_named(item.first.Scalar(), line);
    const std::string place = fmt::format("{}: {}", line, key.name);
    if (!seen.insert(key.name).second) throw InputError(place + " is set twice; keep one");
    if (std::holds_alternative<LimitsByKernel Options::*>(key.member)) {
      const auto place_of = [&](const YAML::Node& node) {
        return fmt::format("{}: {}", line_of(file, node.Mark()), key.name);
      };
      add_kernel_limits(options, {item.second}, place_of);
      continue;
    }
    const auto folder = std::filesystem::absolute(file).parent_path();
    apply_setting(options, key, setting_of(item.second, place, folder));
  }
}

void apply_options_file(Options& options, const std::filesystem::path& file) {
  apply_options_text(options, read_file(file, max_options_mebibytes), file);
}

}  // namespace launchfit::detail::inline config

launchfit::Options launchfit::parse_options(std::string yaml) {
  Options options;
  detail::apply_options_text(options, std::move(yaml), "options");
  return options;
}

launchfit::Options launchfit::load_options(const std::filesystem::path& file) {
  Options options;
  if (!file.empty()) detail::apply_options_file(options, file);
  detail::apply_environment(options);
  return options;
}
