#include "tuning/check/comparison.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

#include "tuning/check/inspection.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// Exact for 64-bit integers too, and 0 between equal infinities.
template <typename T, typename Expected>
double distance(T value, Expected expected) {
  if constexpr (std::is_integral_v<T>) {
    using Unsigned = std::make_unsigned_t<T>;
    const auto [less, more] = std::minmax(value, expected);
    return static_cast<double>(
        static_cast<Unsigned>(static_cast<Unsigned>(more) - static_cast<Unsigned>(less)));
  } else {
    return value == expected ? 0 : std::abs(static_cast<double>(value) - expected);
  }
}

template <typename T, typename Expected = T>
Verdict compare_as(const HostArray& output, const HostArray& reference,
                   const Tolerance& tolerance) {
  const std::span values{static_cast<const T*>(output.data.get()), output.count};
  const std::span expected{static_cast<const Expected*>(reference.data.get()), output.count};
  if constexpr (std::is_integral_v<T>) {
    if (std::memcmp(values.data(), expected.data(), values.size_bytes()) == 0) return {};
  }
  const bool bounds_elements =
      tolerance.norm == 0 || tolerance.absolute > 0 || tolerance.relative > 0;
  const inspection::ElementBounds bounds{bounds_elements ? tolerance.absolute : inspection::largest,
                                         tolerance.relative,
                                         /*are_summed=*/true, /*nan_matches_nan=*/false};
  long double squared_error = 0;
  long double squared_size = 0;
  std::size_t misses = 0;
  std::size_t first_miss = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double size = std::abs(static_cast<double>(expected[i]));
    const double gap = distance(values[i], expected[i]);
    if (std::isfinite(size)) squared_size += static_cast<long double>(size) * size;
    if (gap == 0) continue;
    squared_error += std::isfinite(gap) ? static_cast<long double>(gap) * gap : HUGE_VALL;
    if (inspection::accepts(bounds, static_cast<double>(values[i]),
                            static_cast<double>(expected[i]), gap))
      continue;
    if (misses++ == 0) first_miss = i;
  }
  Verdict verdict{
      static_cast<double>(std::sqrt(squared_error / (squared_size > 0 ? squared_size : 1)))};
  if (misses > 0) {
    verdict.fault =
        fmt::format("{} of {} elements are wrong or unwritten; element {} is {}, not {}", misses,
                    values.size(), first_miss, +values[first_miss], +expected[first_miss]);
  } else if (tolerance.norm > 0 && verdict.error > tolerance.norm) {
    verdict.fault =
        fmt::format("the error is {:.3g}, over the bound of {:.3g}", verdict.error, tolerance.norm);
  }
  return verdict;
}

using Compare = Verdict (*)(const HostArray&, const HostArray&, const Tolerance&);

template <typename Signed>
Compare for_integers(const ElementType& type) {
  return type.kind == ElementType::Kind::Signed ? compare_as<Signed>
                                                : compare_as<std::make_unsigned_t<Signed>>;
}

Compare comparer_for(const ElementType& type, const ElementType& expected) {
  if (type.kind == ElementType::Kind::Real) {
    if (type.bytes == sizeof(double)) return compare_as<double>;
    return expected.bytes == sizeof(double) ? compare_as<float, double> : compare_as<float>;
  }
  switch (type.bytes) {
    case 1: return for_integers<std::int8_t>(type);
    case 2: return for_integers<std::int16_t>(type);
    case 4: return for_integers<std::int32_t>(type);
    default: return for_integers<std::int64_t>(type);
  }
}

}  // namespace

Verdict compare(const HostArray& output, const HostArray& expected, const Tolerance& tolerance) {
  return comparer_for(output.type, expected.type)(output, expected, tolerance);
}

}  // namespace launchfit::detail::inline tuning
