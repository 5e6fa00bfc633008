#pragma once

#include <nlohmann/json.hpp>

#include <launchfit/parameters.hpp>

namespace launchfit::detail::inline tuning {

using Json = nlohmann::ordered_json;

inline Json to_json(const Parameters& parameters) {
  Json object = Json::object();
  for (const Parameters::Item& item : parameters) {
    std::visit([&](const auto& value) { object[item.first] = value; }, item.second.held());
  }
  return object;
}

/// Bytes that are not UTF-8 are replaced.
inline std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace launchfit::detail::inline tuning
