#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/yaml_document.hpp"
#include "tuning/expression/expression.hpp"

namespace launchfit::detail::inline tuning {

/// A value in a YAML problem file, with its key. Everything here throws InputError.
class YamlValue {
 public:
  YamlValue(const YAML::Node& node, const std::filesystem::path& file, std::string key,
            const YAML::Mark& mark)
      : node_(node), file_(file), name_{std::move(key), line_of(file, mark)} {
    if (!name_.text.empty()) name_.place += ": " + name_.text;
  }

  [[nodiscard]] const Located& name() const { return name_; }
  [[nodiscard]] bool is_null() const { return node_.IsNull(); }
  [[nodiscard]] bool is_list() const { return node_.IsSequence(); }
  [[nodiscard]] bool is_mapping() const { return node_.IsMap(); }
  [[nodiscard]] bool is_quoted() const { return node_.Tag() == "!"; }

  [[nodiscard]] Located text() const;

  /// One value stands for a list of it.
  [[nodiscard]] std::vector<YamlValue> items() const;

  /// The items as text. In brackets YAML cuts `max(a, b)` at its comma, and this mends that.
  [[nodiscard]] std::vector<Located> expressions() const;

  /// In the file's order. A repeated key is refused.
  [[nodiscard]] std::vector<YamlValue> members() const;

 private:
  const YAML::Node node_;  // Assigning to a node would change the document.
  const std::filesystem::path& file_;
  Located name_;
};

/// A mapping that may have only the keys given. An empty value counts as absent.
class YamlMapping {
 public:
  YamlMapping(const YamlValue& value, const std::vector<std::string>& keys);

  /// Null if it is absent.
  [[nodiscard]] const YamlValue* find(std::string_view key) const;
  [[nodiscard]] const YamlValue& need(std::string_view key) const;
  [[nodiscard]] Located text_or(std::string_view key, const std::string& otherwise) const;

  /// Refuses both at once.
  void allow_one_of(std::string_view key, std::string_view other) const;

 private:
  Located name_;
  std::vector<YamlValue> members_;
};

}  // namespace launchfit::detail::inline tuning
