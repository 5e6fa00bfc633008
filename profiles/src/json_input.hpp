#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <launchfit/parameters.hpp>
#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

inline constexpr std::size_t max_json_depth = 32;
inline constexpr std::size_t max_json_values = 4'000'000;
inline constexpr std::size_t max_json_entries = 100'000;

/// Parses JSON with comments, and hands over each element of the top-level array as it ends, or
/// the top-level value if that is no array. Throws InputError naming `file` and the line, for bad
/// syntax, a repeated key, or input past a limit.
void for_each_json_entry(std::string text, const std::string& file,
                         const std::function<void(nlohmann::json& entry)>& take);

/// Throws InputError for text that is empty, holds a zero byte, or is in another tuner's format
/// that is not read.
void check_json_text(std::string_view text, const std::string& file);

/// The parser's complaint and the remedy, without the text that it last read.
std::string syntax_fault(const nlohmann::json::exception& error);

/// Nothing for a null, an array or an object.
std::optional<Value> parameter_value(const nlohmann::json& value);

/// Takes typed values out of a JSON object. What is missing or mistyped throws InputError.
class JsonFields {
 public:
  /// `place` is called only to word an error.
  JsonFields(nlohmann::json& object, std::function<std::string()> place);

  /// A whole number, which may be written as `256.0`.
  int integer(std::string_view key);
  int integer_or(std::string_view key, int absent);
  [[nodiscard]] int to_integer(std::string_view key, const nlohmann::json& value) const;
  std::string text(std::string_view key);
  std::string text_or_empty(std::string_view key);
  std::optional<double> optional_number(std::string_view key);
  std::optional<bool> optional_flag(std::string_view key);
  nlohmann::json object(std::string_view key);
  nlohmann::json array(std::string_view key);
  nlohmann::json array_or_empty(std::string_view key);

  /// Of any type. Null if the key is absent.
  nlohmann::json take(std::string_view key);

  /// Leaves it in place. Null if the key is absent.
  [[nodiscard]] const nlohmann::json* peek(std::string_view key) const;

  /// The keys that nothing has taken, each with its value as JSON text.
  [[nodiscard]] UnknownKeys rest() const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  nlohmann::json take_required(std::string_view key);
  void expect(bool right, std::string_view key, std::string_view kind,
              const nlohmann::json& value) const;

  nlohmann::json& object_;
  std::function<std::string()> place_;
};

}  // namespace launchfit::detail::inline profiles
