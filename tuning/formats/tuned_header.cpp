#include "tuning/formats/tuned_header.hpp"

#include <spdlog/fmt/fmt.h>

#include <map>
#include <set>

#include "profiles/src/variants.hpp"
#include "support/join.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tuning/expression/tokens.hpp"
#include "tuning/problem/data_type.hpp"
#include "tuning/space/pins.hpp"

namespace launchfit::detail::inline tuning {

namespace {

constexpr const char* nearest_function = R"(#ifndef LAUNCHFIT_TUNED_NEAREST_1
#define LAUNCHFIT_TUNED_NEAREST_1
namespace launchfit_tuned_detail {

struct Key {
  int architecture;
  long long x, y, z;  // 0 where a winner is for any size.
};

constexpr double ratio(long long tuned, long long wanted) {
  if (tuned < 1 || wanted < 1) return 1;
  return tuned > wanted ? double(tuned) / double(wanted) : double(wanted) / double(tuned);
}

// The newest architecture that is not newer than the wanted one, or else the oldest. Then the nearest size.
template <int Count>
constexpr int nearest(const Key (&keys)[Count], const Key& wanted) {
  const auto gap = [&](const Key& key) {
    return key.architecture <= wanted.architecture ? wanted.architecture - key.architecture : 10000 + key.architecture;
  };
  const auto distance = [&](const Key& key) {
    return ratio(key.x, wanted.x) * ratio(key.y, wanted.y) * ratio(key.z, wanted.z);
  };
  int best = 0;
  for (int i = 1; i < Count; ++i) {
    if (gap(keys[i]) != gap(keys[best]) ? gap(keys[i]) < gap(keys[best]) : distance(keys[i]) < distance(keys[best])) best = i;
  }
  return best;
}

}  // namespace launchfit_tuned_detail
#endif
)";

constexpr const char* dispatch_function =
    R"(/// Calls `use` with the winner for a GPU (90 for compute capability 9.0) and a problem size.
template <typename Use>
constexpr decltype(auto) dispatch(Use&& use, int architecture, long long x = 0, long long y = 1, long long z = 1) {{
  constexpr ::launchfit_tuned_detail::Key keys[] = {{{}}};
  switch (::launchfit_tuned_detail::nearest(keys, {{architecture, x, y, z}})) {{
{}  }}
}}
)";

/// Those that a parameter or a tool could well be called.
constexpr std::string_view keywords =
    " alignas alignof and asm auto bool break case catch char class concept const constexpr "
    "continue default "
    "delete do double else enum explicit export extern false float for friend goto if inline int "
    "long mutable "
    "namespace new not operator or private protected public register requires return short signed "
    "sizeof "
    "static struct switch template this throw true try typedef typename union unsigned using "
    "virtual void "
    "volatile while xor ";

/// Gives each text a name in C++, within one scope.
class Scope {
 public:
  std::string name_for(const std::string& text) {
    std::string name = text;
    std::ranges::replace_if(name, std::not_fn(is_word_letter), '_');
    if (name.empty() || (name[0] >= '0' && name[0] <= '9')) name.insert(0, "n");
    if (keywords.find(" " + name + " ") != std::string_view::npos) name += "_";
    if (const auto [other, is_new] = texts_.try_emplace(name, text); !is_new) {
      throw InputError(
          fmt::format("{} and {} would both be {} in C++; rename one, or export each with --tool",
                      in_quotes(other->second), in_quotes(text), name));
    }
    return name;
  }

 private:
  std::map<std::string, std::string> texts_;
};

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain =
        code >= ' ' && code <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", code);
  }
  return literal + '"';
}

std::string narrow_type_text(const DataType& type, std::set<std::string>& headers) {
  const auto [kind, bytes, fraction_bits] = type.element;
  const char* const of_two_bytes = fraction_bits == 0 ? "cuda_fp16.h" : "cuda_bf16.h";
  headers.insert(bytes == 1 ? "cuda_fp8.h" : of_two_bytes);
  const std::string lanes = type.lanes == 1 ? "" : std::to_string(type.lanes);
  if (bytes == 2) return (fraction_bits == 0 ? "__half" : "__nv_bfloat16") + lanes;
  return fmt::format("__nv_fp8{}_{}", lanes.empty() ? "" : "x" + lanes,
                     fraction_bits == 3 ? "e4m3" : "e5m2");
}

/// Its name in C++. Adds the header that declares it.
std::string type_text(const std::string& text, const DataType& type,
                      std::set<std::string>& headers) {
  const auto [kind, bytes, fraction_bits] = type.element;
  if (kind == ElementType::Kind::Real && bytes < sizeof(float))
    return narrow_type_text(type, headers);
  if (type.lanes > 1 || text.ends_with('1')) {
    headers.insert(folded(text).ends_with("complex") ? "cuComplex.h" : "vector_types.h");
    return "::" + text;
  }
  std::string word = folded(text);
  const bool is_fundamental =
      word.find_first_of("0123456789_") == std::string::npos &&
      (keywords.find(" " + word.substr(0, word.find(' ')) + " ") != std::string_view::npos);
  if (is_fundamental) return word;
  if (kind == ElementType::Kind::Real) return bytes == sizeof(float) ? "float" : "double";
  headers.insert("cstdint");
  return fmt::format("::std::{}int{}_t", kind == ElementType::Kind::Signed ? "" : "u", 8 * bytes);
}

/// Whether CUDA has it. A value such as `half4` is a type of the user's, and `Half` a mere word.
bool is_cuda_type(const std::string& text, const DataType& type) {
  if (text != folded(text)) return text.starts_with("cu") && text.ends_with("Complex");
  const bool is_half = type.element.kind == ElementType::Kind::Real && type.element.bytes == 2;
  return type.lanes <= (is_half ? 2U : 4U) && !text.ends_with("complex");
}

std::string member_text(const std::string& name, const Value& value,
                        std::set<std::string>& headers) {
  const auto* const text = std::get_if<std::string>(&value.held());
  if (text == nullptr)
    return fmt::format("static constexpr auto {} = {};", name, literal_of(value));
  if (const std::optional<DataType> type = type_named(*text); type && is_cuda_type(*text, *type))
    return fmt::format("using {} = {};", name, type_text(*text, *type, headers));
  return fmt::format("static constexpr const char* {} = {};", name, string_literal(*text));
}

std::string namespace_body(std::span<const ExportedWinner* const> winners,
                           std::set<std::string>& headers) {
  std::string text;
  std::string cases;
  std::vector<std::string> keys;
  for (const ExportedWinner* winner : winners) {
    const std::string name = fmt::format("sm_{}_{}", winner->architecture, size_text(winner->size));
    text += fmt::format("/// Tuned on {}.\n", string_literal(winner->gpu));
    for (const std::string& option : winner->options)
      text += fmt::format("/// Compile it with {}.\n", string_literal(option));
    text += fmt::format("struct {} {{\n", name);
    Scope members;
    for (const auto& [parameter, value] : winner->parameters)
      text += "  " + member_text(members.name_for(parameter), value, headers) + "\n";
    text += "};\n\n";
    cases += fmt::format("    {}: return use({}{{}});\n",
                         keys.empty() ? "default" : fmt::format("case {}", keys.size()), name);
    const auto [x, y, z] = winner->size.x == unspecified_size ? ProblemSize{0, 0, 0} : winner->size;
    keys.push_back(fmt::format("{{{}, {}, {}, {}}}", winner->architecture, x, y, z));
  }
  return text + fmt::format(fmt::runtime(dispatch_function), fmt::join(keys, ", "), cases);
}

}  // namespace

std::string tuned_header(std::span<const ExportedWinner> winners) {
  std::map<std::pair<std::string, int>, std::vector<const ExportedWinner*>> by_kernel;
  for (const ExportedWinner& winner : winners)
    by_kernel[{winner.tool, winner.index}].push_back(&winner);
  std::set<std::string> headers;
  std::string body;
  Scope kernels;
  for (const auto& [kernel, own] : by_kernel) {
    const auto& [tool, index] = kernel;
    body += fmt::format(
        "\nnamespace launchfit_tuned::{0} {{\n\n{1}\n}}  // namespace launchfit_tuned::{0}\n",
        kernels.name_for(index == 0 ? tool : fmt::format("{}_{}", tool, index)),
        namespace_body(own, headers));
  }
  std::string text =
      "// Tuned parameters, written by launchfit export. Edit the profile, not this file.\n#pragma "
      "once\n\n";
  for (const std::string& header : headers) text += fmt::format("#include <{}>\n", header);
  return text + (headers.empty() ? "" : "\n") + nearest_function + body;
}

std::string compiler_flags(const ExportedWinner& winner) {
  Words flags;
  for (const auto& [name, value] : winner.parameters)
    flags.push_back(shell_word("-D" + name + "=" + literal_of(value)));
  std::ranges::transform(winner.options, std::back_inserter(flags), shell_word);
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace launchfit::detail::inline tuning
