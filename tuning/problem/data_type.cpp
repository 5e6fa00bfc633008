#include "tuning/problem/data_type.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {

namespace {

using TypeTable = std::map<std::string, DataType>;

void add_type(TypeTable& table, const std::string& name, const ElementType& element,
              std::size_t lanes = 1) {
  constexpr std::size_t most_alignment = 16;
  const std::size_t alignment =
      lanes == 3 ? element.bytes : std::min(lanes * element.bytes, most_alignment);
  table.try_emplace(name, DataType{element, lanes, alignment});
}

/// As `float2`, and the aligned forms of CUDA 13, such as `double4_32a`.
void add_vectors(TypeTable& table, const std::string& name, const ElementType& element) {
  add_type(table, name, element);
  for (const std::size_t lanes : {1U, 2U, 3U, 4U})
    add_type(table, name + std::to_string(lanes), element, lanes);
  if (element.bytes < sizeof(double)) return;
  for (const std::size_t alignment : {16U, 32U})
    table[fmt::format("{}4_{}a", name, alignment)] = {element, 4, alignment};
}

void add_integers(TypeTable& table) {
  using Kind = ElementType::Kind;
  for (const auto& [prefix, kind] : {std::pair{"", Kind::Signed}, {"u", Kind::Unsigned}}) {
    for (const std::size_t bytes : {1U, 2U, 4U, 8U}) {
      for (const char* const suffix : {"", "_t"})
        add_type(table, fmt::format("{}int{}{}", prefix, 8 * bytes, suffix), {kind, bytes});
    }
    for (const auto& [name, bytes] :
         {std::pair{"char", 1U}, {"short", 2U}, {"int", 4U}, {"long", 8U}, {"long long", 8U}}) {
      add_vectors(table, prefix + with_replaced(name, " ", ""), {kind, bytes});
      add_type(table, fmt::format("{}signed {}", kind == Kind::Signed ? "" : "un", name),
               {kind, bytes});
    }
  }
  add_type(table, "long long", {Kind::Signed, 8});
  add_type(table, "ptrdiff_t", {Kind::Signed, 8});
  add_type(table, "size_t", {Kind::Unsigned, 8});
  add_type(table, "unsigned", {Kind::Unsigned, 4});
  add_type(table, "dim3", {Kind::Unsigned, 4}, 3);
  add_type(table, "bool", {Kind::Unsigned, 1});
}

void add_reals(TypeTable& table) {
  constexpr auto real = ElementType::Kind::Real;
  for (const auto& [name, bytes] : {std::pair{"half", 2U}, {"float", 4U}, {"double", 8U}}) {
    add_vectors(table, name, {real, bytes});
    for (const std::size_t lanes : {8U, 16U})
      add_type(table, name + std::to_string(lanes), {real, bytes}, lanes);
  }
  add_type(table, "bfloat16", {real, 2, 7});
  add_type(table, "bfloat162", {real, 2, 7}, 2);
  for (const auto& [format, fraction_bits] : {std::pair{"e4m3", 3}, {"e5m2", 2}}) {
    for (const auto& [width, lanes] : {std::pair{"", 1U}, {"x2", 2U}, {"x4", 4U}})
      add_type(table, fmt::format("fp8{}_{}", width, format), {real, 1, fraction_bits}, lanes);
  }
  add_type(table, "cucomplex", {real, 4}, 2);
  add_type(table, "cufloatcomplex", {real, 4}, 2);
  add_type(table, "cudoublecomplex", {real, 8}, 2);
}

TypeTable all_types() {
  TypeTable table;
  add_integers(table);
  add_reals(table);
  return table;
}

}  // namespace

std::optional<DataType> type_named(std::string_view name) {
  static const TypeTable table = all_types();
  std::string word = folded(name);
  for (const std::string_view prefix : {"cuda::", "std::", "__", "nv_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  const auto found = table.find(word);
  return found == table.end() ? std::nullopt : std::optional{found->second};
}

ElementType common_type(std::span<const ElementType> types) {
  using Kind = ElementType::Kind;
  const auto all = [&](const auto& test) { return std::ranges::all_of(types, test); };
  if (all([&](const ElementType& type) { return type == types.front(); })) return types.front();
  if (all([](const ElementType& type) { return type.kind == Kind::Unsigned; }))
    return {Kind::Unsigned, 8};
  if (all([](const ElementType& type) { return type.kind != Kind::Real; }))
    return {Kind::Signed, 8};
  const bool fits_float = all(
      [](const ElementType& type) { return type.bytes <= (type.kind == Kind::Real ? 4U : 2U); });
  return {Kind::Real, fits_float ? sizeof(float) : sizeof(double)};
}

}  // namespace launchfit::detail::inline tuning
