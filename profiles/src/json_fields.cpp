#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <limits>
#include <utility>

#include <launchfit/errors.hpp>
#include "profiles/src/json_input.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

using nlohmann::json;

std::string shown(const json& value) {
  if (value.is_string()) return "the text " + in_quotes(value.get_ref<const std::string&>());
  return value.is_structured() ? fmt::format("an {}", value.type_name()) : value.dump();
}

}  // namespace

std::optional<Value> parameter_value(const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number()) return std::nullopt;
  const bool is_whole = value.is_number_unsigned()
                            ? std::in_range<std::int64_t>(value.get<std::uint64_t>())
                            : value.is_number_integer();
  return is_whole ? Value{value.get<std::int64_t>()} : Value{value.get<double>()};
}

JsonFields::JsonFields(json& object, std::function<std::string()> place)
    : object_(object), place_(std::move(place)) {
  if (!object_.is_object()) refuse("expected an object in braces, found " + shown(object_));
}

int JsonFields::integer(std::string_view key) { return to_integer(key, take_required(key)); }

int JsonFields::integer_or(std::string_view key, int absent) {
  const json value = take(key);
  return value.is_null() ? absent : to_integer(key, value);
}

std::string JsonFields::text(std::string_view key) {
  json value = take_required(key);
  expect(value.is_string(), key, "text in quotes", value);
  return std::move(value.get_ref<std::string&>());
}

std::string JsonFields::text_or_empty(std::string_view key) {
  json value = take(key);
  if (value.is_null()) return {};
  expect(value.is_string(), key, "text in quotes", value);
  return std::move(value.get_ref<std::string&>());
}

std::optional<double> JsonFields::optional_number(std::string_view key) {
  const json value = take(key);
  if (value.is_null()) return std::nullopt;
  expect(value.is_number(), key, "a number", value);
  return value.get<double>();
}

std::optional<bool> JsonFields::optional_flag(std::string_view key) {
  const json value = take(key);
  if (value.is_null()) return std::nullopt;
  expect(value.is_boolean(), key, "true or false", value);
  return value.get<bool>();
}

json JsonFields::object(std::string_view key) {
  json value = take_required(key);
  expect(value.is_object(), key, "an object in braces", value);
  return value;
}

json JsonFields::array(std::string_view key) {
  json value = take_required(key);
  expect(value.is_array(), key, "an array", value);
  return value;
}

json JsonFields::array_or_empty(std::string_view key) {
  json value = take(key);
  if (value.is_null()) return json::array();
  expect(value.is_array(), key, "an array", value);
  return value;
}

const json* JsonFields::peek(std::string_view key) const {
  const auto found = object_.find(key);
  return found == object_.end() ? nullptr : &*found;
}

UnknownKeys JsonFields::rest() const {
  UnknownKeys members;
  auto last = members.before_begin();
  for (const auto& [key, value] : object_.get_ref<const json::object_t&>()) {
    last = members.emplace_after(last, key, value.dump());
  }
  return members;
}

void JsonFields::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place_(), cause));
}

json JsonFields::take(std::string_view key) {
  auto& members = object_.get_ref<json::object_t&>();
  const auto member = members.find(key);
  if (member == members.end()) return nullptr;
  return std::move(members.extract(member).mapped());
}

json JsonFields::take_required(std::string_view key) {
  json value = take(key);
  if (value.is_null()) refuse(fmt::format("the key \"{}\" is missing or null; add it", key));
  return value;
}

int JsonFields::to_integer(std::string_view key, const json& value) const {
  expect(value.is_number(), key, "a whole number", value);
  const auto number = value.get<double>();
  expect(std::trunc(number) == number, key, "a whole number", value);
  expect(std::abs(number) <= std::numeric_limits<int>::max(), key, "within 2147483647 of 0", value);
  return static_cast<int>(number);
}

void JsonFields::expect(bool right, std::string_view key, std::string_view kind,
                        const json& value) const {
  if (!right) refuse(fmt::format("\"{}\" must be {}, but is {}", key, kind, shown(value)));
}

}  // namespace launchfit::detail::inline profiles
