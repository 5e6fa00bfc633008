#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <launchfit/parameters.hpp>

namespace launchfit {

/// An array in GPU memory.
struct Buffer {
  Buffer() = default;
  /// The count is in elements.
  template <typename T>
  Buffer(T* first, std::size_t count) : data(first), bytes(count * sizeof(T)) {}

  void* data = nullptr;   ///< Its start.
  std::size_t bytes = 0;  ///< Its length.
};

/// With all three at 0 the output must be exact. NaN never passes.
struct Tolerance {
  /// Each element may be off by `absolute + relative * |expected|`.
  double absolute = 0;
  double relative = 0;  ///< See `absolute`.
  /// Bounds `|output - expected| / |expected|` in the Euclidean norm. If it alone is set, single
  /// elements have no bound of their own.
  double norm = 0;
};

namespace detail {

struct ElementType {
  enum class Kind { Signed, Unsigned, Real };
  Kind kind = Kind::Real;
  std::size_t bytes = 0;
  int fraction_bits = 0;  ///< Only for bfloat16 and FP8, which their size does not tell apart.
};

constexpr bool operator==(const ElementType& a, const ElementType& b) {
  return a.kind == b.kind && a.bytes == b.bytes && a.fraction_bits == b.fraction_bits;
}

template <typename T>
constexpr ElementType element_type() {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= sizeof(double),
                "an output holds integers, floats or doubles; pass flags as bytes, and complex "
                "numbers as pairs");
  using Kind = ElementType::Kind;
  if (std::is_floating_point_v<T>) return {Kind::Real, sizeof(T)};
  return {std::is_signed_v<T> ? Kind::Signed : Kind::Unsigned, sizeof(T)};
}

struct HostArray {
  ElementType type{};
  std::shared_ptr<const void> data{};
  std::size_t count = 0;
};

template <typename Output, typename T>
HostArray host_array(std::vector<T> values) {
  static_assert(
      std::is_same_v<T, Output> || (std::is_same_v<T, double> && std::is_same_v<Output, float>),
      "expected values have the output's type, or are doubles for an output of floats");
  const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  return {element_type<T>(), {owner, owner->data()}, owner->size()};
}

struct Expectation {
  Buffer output;
  ElementType type;
  std::variant<std::function<HostArray()>, Parameters, std::filesystem::path> source;
  Tolerance tolerance;
};

}  // namespace detail

/// What an output must hold once a configuration has run.
class Check {
 public:
  /// Against stored values.
  template <typename T, typename Expected>
  static Check values(T* output, std::vector<Expected> expected, Tolerance tolerance = {}) {
    const detail::HostArray array = detail::host_array<T>(std::move(expected));
    return {output, array.count, std::function{[array] { return detail::HostArray{array}; }},
            tolerance};
  }

  /// Against the `std::vector` that `compute()` returns. It is called only if there is tuning to
  /// do.
  template <typename T, typename Compute>
  static Check cpu(T* output, std::size_t count, Compute compute, Tolerance tolerance = {}) {
    const auto erased = [compute = std::move(compute)] { return detail::host_array<T>(compute()); };
    return {output, count, std::function{erased}, tolerance};
  }

  /// Against what one configuration gives. It need not be in the space.
  template <typename T>
  static Check configuration(T* output, std::size_t count, Parameters reference,
                             Tolerance tolerance = {}) {
    return {output, count, std::move(reference), tolerance};
  }

  /// Against a file of `count` values of the output's type, raw or in NumPy's `.npy` format.
  template <typename T>
  static Check file(T* output, std::size_t count, std::filesystem::path path,
                    Tolerance tolerance = {}) {
    return {output, count, std::move(path), tolerance};
  }

  /// Not public API.
  [[nodiscard]] const detail::Expectation& expectation() const { return expectation_; }

 private:
  template <typename T, typename Source>
  Check(T* output, std::size_t count, Source source, Tolerance tolerance)
      : expectation_{{output, count}, detail::element_type<T>(), std::move(source), tolerance} {}

  detail::Expectation expectation_;
};

}  // namespace launchfit
