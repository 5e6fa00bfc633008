#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <launchfit/parameters.hpp>

namespace launchfit {

// NOLINTNEXTLINE(modernize-concat-nested-namespaces): this header is C++17.
namespace detail {
inline namespace tuning {
struct SpaceModel;
}  // namespace tuning
}  // namespace detail

/// Makes a parameter exist only where an earlier one has one of these values.
struct OnlyIf {
  std::string parameter{};      ///< The earlier one's name.
  std::vector<Value> values{};  ///< Its values under which the new one exists.
};

/// The configurations to choose from. Each parameter's first value is its default.
///
/// A mistake in building one throws ArgumentError. So does listing or sampling an empty one, and
/// the message names the constraint that emptied it.
class Space {
 public:
  Space();

  /// Not public API.
  explicit Space(std::shared_ptr<const detail::SpaceModel> model) : model_(std::move(model)) {}
  /// Not public API.
  [[nodiscard]] const detail::SpaceModel& model() const { return *model_; }

  /// Adds a parameter with these values. The first is its default.
  Space& add(std::string name, std::vector<Value> values, const OnlyIf& condition = {});

  /// The same for a vector of numbers or strings.
  template <typename T>
  Space& add(std::string name, const std::vector<T>& values, const OnlyIf& condition = {}) {
    return add(std::move(name), std::vector<Value>(values.begin(), values.end()), condition);
  }

  /// Integers from `first` up to and including `last`, which take no memory.
  Space& add_range(std::string name, std::int64_t first, std::int64_t last, std::int64_t step = 1,
                   const OnlyIf& condition = {});

  /// Keeps the configurations for which `rule` holds, and skips those where a named parameter does
  /// not exist. The rule takes them in order, with their types and not as `auto`:
  /// `[](int x, int y) { return x * y <= 1024; }`. `label` is for messages. Many narrow rules prune
  /// sooner than one wide one.
  template <typename Rule>
  Space& require(std::string label, const std::vector<std::string>& names, Rule rule) {
    return require_typed(std::move(label), names, std::function{std::move(rule)});
  }

  /// The same for a rule that takes the values as a list.
  Space& require_values(std::string label, const std::vector<std::string>& names,
                        std::function<bool(const std::vector<Value>&)> rule) {
    return add_rule(std::move(label), names, names.size(), std::move(rule));
  }

  /// Nothing if there are too many to count in a few seconds.
  [[nodiscard]] std::optional<std::uint64_t> count() const;

  /// Whether that is one of its configurations.
  [[nodiscard]] bool contains(const Parameters& parameters) const;

  /// The first `most` configurations, starting with the default one.
  [[nodiscard]] std::vector<Parameters> list(std::size_t most) const;

  /// Up to `most` different configurations at random, without listing the space.
  [[nodiscard]] std::vector<Parameters> sample(std::size_t most, std::uint64_t seed) const;

 private:
  using Values = std::vector<Value>;

  template <typename... Arguments, std::size_t... Positions>
  static bool call(const std::function<bool(Arguments...)>& rule, const Values& values,
                   std::index_sequence<Positions...> /*positions*/) {
    return rule(values[Positions].template as<std::decay_t<Arguments>>()...);
  }

  template <typename... Arguments>
  Space& require_typed(std::string label, const std::vector<std::string>& names,
                       std::function<bool(Arguments...)> rule) {
    return add_rule(std::move(label), names, sizeof...(Arguments),
                    [rule = std::move(rule)](const Values& values) {
                      return call(rule, values, std::index_sequence_for<Arguments...>{});
                    });
  }

  Space& add_rule(std::string label, const std::vector<std::string>& names, std::size_t arity,
                  std::function<bool(const Values&)> rule);

  std::shared_ptr<const detail::SpaceModel> model_;
};

}  // namespace launchfit
