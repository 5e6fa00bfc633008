#include "tuning/problem/t1_object.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::detail::inline tuning {
namespace {

Located located_json(const nlohmann::json& value, std::string place) {
  return {value.is_string() ? value.get<std::string>() : value.dump(), std::move(place)};
}

}  // namespace

T1Object::T1Object(const nlohmann::json& object, std::string place, std::string prefix,
                   std::shared_ptr<Members> read)
    : object_(object),
      place_(std::move(place)),
      prefix_(std::move(prefix)),
      read_(std::move(read)) {
  if (!object.is_object()) throw InputError(place_ + ": must be an object; put it in braces");
}

const nlohmann::json* T1Object::find(const std::string& key) const {
  const auto member = object_.find(key);
  if (member == object_.end() || member->is_null()) return nullptr;
  read_->insert(&*member);
  return &*member;
}

void T1Object::pass_over(std::initializer_list<const char*> keys) const {
  for (const char* const key : keys) {
    const nlohmann::json* const member = find(key);
    if (member == nullptr || !member->is_object()) continue;
    for (const nlohmann::json& inner : *member) read_->insert(&inner);
  }
}

void T1Object::find_unread(const nlohmann::json& value, const std::string& path,
                           std::set<std::string>& found) const {
  if (!value.is_structured()) return;
  for (const auto& [key, member] : value.items()) {
    std::string inner = path;
    if (!value.is_array()) inner.append(path.empty() ? "" : ".").append(key);
    if (value.is_array() || read_->contains(&member)) {
      find_unread(member, inner, found);
    } else if (!member.empty() && member != false && member != nlohmann::json("")) {
      found.insert(inner);
    }
  }
}

std::set<std::string> T1Object::unread() const {
  std::set<std::string> found;
  find_unread(object_, "", found);
  return found;
}

std::optional<Located> T1Object::optional_text(const std::string& key) const {
  const nlohmann::json* const value = find(key);
  return value == nullptr ? std::nullopt : std::optional{located_json(*value, prefix_ + key)};
}

Located T1Object::text(const std::string& key) const {
  if (std::optional<Located> found = optional_text(key)) return *std::move(found);
  refuse_missing(key);
}

Located T1Object::text_or(const std::string& key, const std::string& otherwise) const {
  return optional_text(key).value_or(Located{otherwise, prefix_ + key});
}

std::vector<Located> T1Object::texts(const std::string& key) const {
  const nlohmann::json* const list = find(key);
  if (list == nullptr) return {};
  if (!list->is_array()) return {text(key)};
  std::vector<Located> items;
  for (const nlohmann::json& item : *list)
    items.push_back(located_json(item, fmt::format("{}{}[{}]", prefix_, key, items.size())));
  return items;
}

T1Object T1Object::object(const std::string& key) const {
  const nlohmann::json* const value = find(key);
  if (value == nullptr) refuse_missing(key);
  return {*value, prefix_ + key, prefix_ + key + ".", read_};
}

std::vector<T1Object> T1Object::objects(const std::string& key) const {
  const nlohmann::json* const list = find(key);
  if (list == nullptr) return {};
  if (!list->is_array()) return {object(key)};
  std::vector<T1Object> items;
  for (const nlohmann::json& item : *list) {
    const std::string place = fmt::format("{}{}[{}]", prefix_, key, items.size());
    items.push_back({item, place, place + ".", read_});
  }
  return items;
}

void T1Object::refuse_missing(const std::string& key) const {
  throw InputError(fmt::format("{}: the key \"{}\" is missing or null; add it", place_, key));
}

}  // namespace launchfit::detail::inline tuning
