#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tuning/expression/expression.hpp"

namespace launchfit::detail::inline tuning {

/// An object in a T1 file, which knows its path for messages. The schema allows unknown keys, and
/// writers differ on whether a number is in quotes. Null counts as absent. Throws InputError.
class T1Object {
 public:
  /// `prefix` comes before a key in a message.
  T1Object(const nlohmann::json& object, std::string place, std::string prefix);

  [[nodiscard]] const std::string& place() const { return place_; }

  /// Null if it is absent.
  [[nodiscard]] const nlohmann::json* find(const std::string& key) const;

  /// Text as it is, and anything else as JSON, which reads the same in an expression.
  [[nodiscard]] std::optional<Located> optional_text(const std::string& key) const;
  [[nodiscard]] Located text(const std::string& key) const;
  [[nodiscard]] Located text_or(const std::string& key, const std::string& otherwise) const;

  /// One value stands for a list of it.
  [[nodiscard]] std::vector<Located> texts(const std::string& key) const;

  [[nodiscard]] T1Object object(const std::string& key) const;
  [[nodiscard]] std::vector<T1Object> objects(const std::string& key) const;

 private:
  [[noreturn]] void refuse_missing(const std::string& key) const;

  const nlohmann::json& object_;
  std::string place_;
  std::string prefix_;
};

}  // namespace launchfit::detail::inline tuning
