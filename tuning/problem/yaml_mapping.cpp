#include "tuning/problem/yaml_mapping.hpp"

#include <spdlog/fmt/fmt.h>

#include <set>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {

Located YamlValue::text() const {
  if (is_null()) name_.refuse("has no value; give one");
  if (!node_.IsScalar()) name_.refuse("has a list or mapping where one value belongs; quote it");
  // YAML would drop the `!flag` of `!flag or x`.
  if (!is_quoted() && node_.Tag().starts_with('!'))
    name_.refuse("starts with !; write not, as in Python");
  return {node_.Scalar(), name_.place};
}

std::vector<YamlValue> YamlValue::items() const {
  if (!is_list()) return {*this};
  std::vector<YamlValue> all;
  for (const YAML::Node& item : node_) all.emplace_back(item, file_, name_.text, item.Mark());
  return all;
}

std::vector<Located> YamlValue::expressions() const {
  std::vector<Located> texts;
  std::ptrdiff_t open = 0;
  for (const YamlValue& item : items()) {
    const Located piece = item.text();
    if (open > 0 && node_.Style() == YAML::EmitterStyle::Flow) {
      texts.back().text += ", " + piece.text;
    } else {
      texts.push_back(piece);
    }
    open += std::ranges::count(piece.text, '(') - std::ranges::count(piece.text, ')');
  }
  return texts;
}

std::vector<YamlValue> YamlValue::members() const {
  if (!is_mapping())
    name_.refuse("expected lines of the form \"key: value\", with a space after the colon");
  std::vector<YamlValue> all;
  std::set<std::string> seen;
  for (const auto& item : node_) {
    all.emplace_back(item.second, file_, item.first.Scalar(), item.first.Mark());
    if (!seen.insert(item.first.Scalar()).second)
      all.back().name().refuse("is set twice; keep one");
  }
  return all;
}

YamlMapping::YamlMapping(const YamlValue& value, const std::vector<std::string>& keys)
    : name_(value.name()), members_(value.members()) {
  for (const YamlValue& member : members_) {
    const std::string& key = member.name().text;
    if (std::ranges::count(keys, key) != 0) continue;
    member.name().refuse(
        key.ends_with(')')
            ? "YAML cuts a value at a comma inside braces; put the whole value in quotes"
            : fmt::format("unknown key; did you mean {}?", nearest_match(key, keys).word));
  }
}

const YamlValue* YamlMapping::find(std::string_view key) const {
  for (const YamlValue& member : members_) {
    if (member.name().text == key && !member.is_null()) return &member;
  }
  return nullptr;
}

const YamlValue& YamlMapping::need(std::string_view key) const {
  if (const YamlValue* const value = find(key)) return *value;
  name_.refuse(fmt::format("the key \"{}\" is missing or empty; add it", key));
}

Located YamlMapping::text_or(std::string_view key, const std::string& otherwise) const {
  const YamlValue* const value = find(key);
  return value == nullptr ? Located{otherwise, name_.place} : value->text();
}

void YamlMapping::allow_one_of(std::string_view key, std::string_view other) const {
  if (find(key) != nullptr && find(other) != nullptr)
    need(other).name().refuse(fmt::format("does not go with \"{}\"; keep one", key));
}

}  // namespace launchfit::detail::inline tuning
