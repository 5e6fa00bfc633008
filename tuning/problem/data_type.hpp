#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <launchfit/checks.hpp>
#include "tuning/check/elements.hpp"

namespace launchfit::detail::inline tuning {

/// A scalar or vector type of CUDA.
struct DataType {
  ElementType element{};
  std::size_t lanes = 1;  ///< 4 for `float4`.
  std::size_t alignment = 1;
};

/// By its name in C++ or in a problem file, in any letter case.
std::optional<DataType> type_named(std::string_view name);

/// One that holds the values of all these.
ElementType common_type(std::span<const ElementType> types);

inline inspection::Elements elements_at(const void* data, const ElementType& type) {
  using Kind = ElementType::Kind;
  return {data, static_cast<int>(type.bytes), type.kind == Kind::Real, type.kind == Kind::Signed,
          type.fraction_bits};
}

}  // namespace launchfit::detail::inline tuning
