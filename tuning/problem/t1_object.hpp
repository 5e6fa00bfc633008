#pragma once

#include <memory>
#include <optional>
#include <set>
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
  T1Object(const nlohmann::json& object, std::string place, std::string prefix)
      : T1Object(object, std::move(place), std::move(prefix), std::make_shared<Members>()) {}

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

  /// Marks members as read, which ask for nothing that is not done anyway.
  void pass_over(std::initializer_list<const char*> keys) const;

  /// The paths of the members within it that nothing has asked for, as `Search.Attributes`. Each
  /// comes once, however many items of a list have it. Empty and false ones are left out.
  [[nodiscard]] std::set<std::string> unread() const;

 private:
  using Members = std::set<const nlohmann::json*>;

  T1Object(const nlohmann::json& object, std::string place, std::string prefix,
           std::shared_ptr<Members> read);

  void find_unread(const nlohmann::json& value, const std::string& path,
                   std::set<std::string>& found) const;
  [[noreturn]] void refuse_missing(const std::string& key) const;

  const nlohmann::json& object_;
  std::string place_;
  std::string prefix_;
  std::shared_ptr<Members> read_;  ///< Shared by all objects of a file.
};

}  // namespace launchfit::detail::inline tuning
