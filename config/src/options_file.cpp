#include <spdlog/fmt/fmt.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include <launchfit/errors.hpp>
#include "config/src/option_keys.hpp"
#include "config/src/option_sources.hpp"
#include "config/src/text.hpp"

namespace launchfit::detail {
namespace {

constexpr std::size_t max_options_mebibytes = 1;

std::string line_of(const std::filesystem::path& file, const YAML::Mark& mark) {
  return fmt::format("{}:{}", file.string(), mark.line + 1);
}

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

/// YAML ends a line at a lone CR too. The parser does not, and would read on in a comment.
std::string with_line_feeds(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

YAML::Node only_document(const std::filesystem::path& file) {
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(with_line_feeds(read_file(file, max_options_mebibytes)));
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}: not valid YAML ({}); correct it there",
                                 line_of(file, error.mark), error.mark.column + 1, error.msg));
  }
  const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto first = std::ranges::find_if(documents, has_content);
  if (first == documents.end()) return {};
  const auto second = std::find_if(first + 1, documents.end(), has_content);
  if (second != documents.end()) {
    throw InputError(line_of(file, second->Mark()) + ": a second YAML document; remove its ---");
  }
  return *first;
}

}  // namespace

void apply_options_file(Options& options, const std::filesystem::path& file) {
  const YAML::Node document = only_document(file);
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
    const auto folder = std::filesystem::absolute(file).parent_path();
    apply_setting(options, key, setting_of(item.second, place, folder));
  }
}

}  // namespace launchfit::detail

launchfit::Options launchfit::load_options(const std::filesystem::path& file) {
  Options options;
  if (!file.empty()) detail::apply_options_file(options, file);
  detail::apply_environment(options);
  return options;
}
