#include "tuning/jit/signature.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <sstream>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// From a declaration such as `.param .u64 .ptr .align 1 name` or `.param .b8 name[16]`.
ParameterShape shape_of(const std::string& declaration) {
  using Kind = ParameterShape::Kind;
  ParameterShape shape;
  std::istringstream words{declaration};
  for (std::string word; words >> word;) {
    const bool is_type = word.size() > 2 && word[0] == '.' &&
                         word.find_first_not_of("0123456789", 2) == std::string::npos;
    if (is_type) {
      shape.bytes = std::stoul(word.substr(2)) / 8;
      if (word[1] != 'b') shape.kind = word[1] == 'f' ? Kind::Real : Kind::Integer;
    }
    if (word.ends_with(']')) shape.bytes *= std::stoul(word.substr(word.rfind('[') + 1));
  }
  return shape;
}

std::string shape_text(const ParameterShape& shape) {
  if (shape.kind == ParameterShape::Kind::Real) return shape.bytes == 4 ? "a float" : "a double";
  if (shape.kind == ParameterShape::Kind::Opaque)
    return fmt::format("a value of {} bytes", shape.bytes);
  return shape.bytes == 8 ? "an address or a 64-bit integer"
                          : fmt::format("an integer of {} bits", 8 * shape.bytes);
}

}  // namespace

EntryPoint read_entry_point(std::string_view ptx, const std::string& symbol) {
  const std::string opening = ".entry " + symbol + "(";
  const std::size_t start = ptx.find(opening);
  if (start == std::string_view::npos)
    throw CompileFailure(in_quotes(symbol) + " is not a __global__ function");
  const std::string_view rest = ptx.substr(start + opening.size());
  EntryPoint entry{symbol};
  std::ranges::transform(split(rest.substr(0, rest.find(')')), ','),
                         std::back_inserter(entry.signature), shape_of);
  constexpr std::string_view directive = ".reqnctapercluster";
  for (const std::string& line : split(rest.substr(0, rest.find('{')), '\n')) {
    if (!line.starts_with(directive)) continue;
    std::size_t axis = 0;
    for (const std::string& extent : split(line.substr(directive.size()), ','))
      entry.cluster.at(axis++) = std::stoi(extent);
  }
  return entry;
}

std::optional<std::string> signature_fault(std::span<const ParameterShape> signature,
                                           std::span<const ParameterShape> given,
                                           std::span<const std::string> names) {
  if (signature.size() != given.size()) {
    return fmt::format(
        "the kernel has {} parameters and is given {} arguments; give one for each, in order",
        signature.size(), given.size());
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    constexpr auto opaque = ParameterShape::Kind::Opaque;
    const bool is_alike = signature[i].kind == given[i].kind || signature[i].kind == opaque ||
                          given[i].kind == opaque;
    if (is_alike && signature[i].bytes == given[i].bytes) continue;
    return fmt::format(
        "argument {}{} is {}, and the kernel takes {} there; correct its type, or the order", i + 1,
        names.empty() ? "" : " (" + names[i] + ")", shape_text(given[i]), shape_text(signature[i]));
  }
  return std::nullopt;
}

}  // namespace launchfit::detail::inline tuning
