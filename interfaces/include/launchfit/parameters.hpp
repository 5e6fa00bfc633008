#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <launchfit/errors.hpp>

namespace launchfit {

// GCC 13 warns about the string in a list of values that holds only numbers.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// A parameter's value: a boolean, an integer, a real number or a string.
class Value {
 public:
  /// What it may hold.
  using Held = std::variant<bool, std::int64_t, double, std::string>;

  /// A boolean.
  Value(bool flag) : held_(flag) {}
  /// An integer of any type, which is held in 64 bits.
  // NOLINTNEXTLINE(modernize-use-constraints): this header is C++17.
  template <typename Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Value(Integer number) : held_(static_cast<std::int64_t>(number)) {}
  /// A real number.
  Value(double number) : held_(number) {}
  /// A string.
  Value(std::string text) : held_(std::move(text)) {}
  /// A string. A null pointer gives the empty one.
  Value(const char* text) : held_(std::string{text == nullptr ? "" : text}) {}
  /// Without this, a pointer would silently become a boolean.
  // NOLINTNEXTLINE(modernize-use-constraints)
  template <typename T, std::enable_if_t<!std::is_same_v<std::remove_const_t<T>, char>, int> = 0>
  [[deprecated(
      "a pointer becomes true or false here; pass its value, or compare it with nullptr")]] Value(T* pointer)
      : held_(pointer != nullptr) {}

  /// Nothing if a `T` cannot hold it, as an `int` cannot hold 2.5 or "fast". Booleans are 0 and 1.
  template <typename T>
  [[nodiscard]] std::optional<T> try_as() const {
    static_assert(std::is_arithmetic_v<T> || std::is_same_v<T, std::string>);
    return std::visit([](const auto& held) { return convert<T>(held); }, held_);
  }

  /// Throws ArgumentError where `try_as` gives nothing.
  template <typename T>
  [[nodiscard]] T as() const {
    if (std::optional<T> value = try_as<T>()) return *std::move(value);
    throw ArgumentError("the value " + text() + " does not fit the type that it is read as");
  }

  /// As `true`, `256`, `0.5`, or the string itself.
  [[nodiscard]] std::string text() const {
    return std::visit([](const auto& held) { return text_of(held); }, held_);
  }

  /// The value in the type that it was given in, for `std::visit`.
  [[nodiscard]] const Held& held() const { return held_; }

  /// Numbers are equal whatever their type.
  friend bool operator==(const Value& a, const Value& b) {
    if (a.held_.index() == b.held_.index()) return a.held_ == b.held_;
    const std::optional<std::int64_t> whole = a.try_as<std::int64_t>();
    return whole && whole == b.try_as<std::int64_t>();
  }
  /// The opposite of `==`.
  friend bool operator!=(const Value& a, const Value& b) { return !(a == b); }

 private:
  template <typename T, typename From>
  static std::optional<T> convert([[maybe_unused]] const From& from) {
    if constexpr (std::is_same_v<T, From>) {
      return from;
    } else if constexpr (!std::is_arithmetic_v<T> || !std::is_arithmetic_v<From>) {
      return std::nullopt;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(from);
    } else {
      const auto exact = static_cast<long double>(from);
      if (exact < std::numeric_limits<T>::min() || exact > std::numeric_limits<T>::max() ||
          (std::is_floating_point_v<From> && std::trunc(exact) != exact)) {
        return std::nullopt;
      }
      return static_cast<T>(from);
    }
  }

  static std::string text_of(bool flag) { return flag ? "true" : "false"; }
  static std::string text_of(std::int64_t number) { return std::to_string(number); }
  static std::string text_of(const std::string& text) { return text; }
  static std::string text_of(double number) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
  }

  Held held_;
};

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

/// One configuration: a value for each parameter that exists in it.
class Parameters {
 public:
  /// A parameter's name and value.
  using Item = std::pair<std::string, Value>;

  Parameters() = default;
  /// As in `{{"block", 256}, {"method", "atomic"}}`.
  Parameters(std::initializer_list<Item> items) {
    for (const Item& item : items) set(item.first, item.second);
  }

  /// Adds the parameter, or replaces its value.
  void set(std::string_view name, Value value) {
    for (Item& item : items_) {
      if (item.first != name) continue;
      item.second = std::move(value);
      return;
    }
    items_.emplace_back(name, std::move(value));
  }

  /// Null if there is no such parameter here.
  [[nodiscard]] const Value* find(std::string_view name) const {
    for (const Item& item : items_) {
      if (item.first == name) return &item.second;
    }
    return nullptr;
  }

  /// Throws ArgumentError if there is no such parameter here, or a `T` cannot hold its value.
  template <typename T = int>
  [[nodiscard]] T get(std::string_view name) const {
    const Value* const value = find(name);
    if (std::optional<T> result = value == nullptr ? std::nullopt : value->try_as<T>()) {
      return *std::move(result);
    }
    throw ArgumentError("the parameter \"" + std::string{name} + "\" is " +
                        (value == nullptr ? "not among " : "read as the wrong type in ") + text());
  }

  /// As `block=256,method=atomic`.
  [[nodiscard]] std::string text() const {
    std::string all;
    for (const Item& item : items_) {
      all += (all.empty() ? "" : ",") + item.first + "=" + item.second.text();
    }
    return all;
  }

  /// The first item. Items are in the order in which they were added.
  [[nodiscard]] auto begin() const { return items_.begin(); }
  /// Past the last item.
  [[nodiscard]] auto end() const { return items_.end(); }
  /// The number of parameters.
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  /// Whether there are none.
  [[nodiscard]] bool empty() const { return items_.empty(); }

  /// Order does not count.
  friend bool operator==(const Parameters& a, const Parameters& b) {
    // NOLINTNEXTLINE(modernize-use-ranges): this header is C++17.
    return std::is_permutation(a.begin(), a.end(), b.begin(), b.end());
  }
  /// The opposite of `==`.
  friend bool operator!=(const Parameters& a, const Parameters& b) { return !(a == b); }

 private:
  std::vector<Item> items_;
};

}  // namespace launchfit
