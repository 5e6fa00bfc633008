#include "tuning/jit/variables.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

#include <launchfit/errors.hpp>
#include "service/device/platform.hpp"
#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/expression/tokens.hpp"
#include "tuning/jit/source_text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// As the source would name it, so without the scopes that have no name.
std::string source_name(const ModuleVariable& variable) {
  std::string name = stable_symbol(variable.symbol);
  for (const std::string_view scope : {"_INTERNAL_", "(anonymous namespace)"}) {
    for (std::size_t at = name.find(scope);
         at != std::string::npos && name.find("::", at) != std::string::npos; at = name.find(scope))
      name.erase(at, name.find("::", at) + 2 - at);
  }
  return name;
}

/// Its headers declare hundreds of constants.
bool is_of_toolkit(std::string_view name) {
  constexpr auto namespaces = std::to_array<std::string_view>(
      {"cuda::", "cub::", "thrust::", "cooperative_groups::", "nv::"});
  return std::ranges::any_of(namespaces,
                             [&](std::string_view start) { return name.starts_with(start); });
}

/// The words and single signs of C++ text that has no comments.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!(text = trimmed(text)).empty()) {
    std::size_t length = 1;
    while (is_word_letter(text[0]) && length < text.size() && is_word_letter(text[length]))
      ++length;
    tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

}  // namespace

std::vector<ModuleVariable> read_variables(std::string_view ptx) {
  using Space = ModuleVariable::Space;
  std::vector<ModuleVariable> variables;
  for (const std::string& line : split(ptx, '\n')) {
    if (!line.starts_with('.') || line.starts_with(".extern")) continue;
    // As `.visible .global .align 4 .b8 name[16] = {1, 2};`
    const std::vector<std::string> words =
        split(std::string_view{line}.substr(0, line.find_first_of("[=;")), ' ');
    const auto has = [&](const char* word) { return std::ranges::count(words, word) != 0; };
    const std::string& symbol = words.back();
    if ((!has(".global") && !has(".const")) || has(".param") || has(".texref") || has(".surfref") ||
        symbol.starts_with('$') || symbol.starts_with("__cudart") ||
        symbol.starts_with("__unnamed"))
      continue;
    const Space writable = has(".attribute(.managed)") ? Space::Managed : Space::Global;
    const ModuleVariable variable{symbol, has(".const") ? Space::Constant : writable};
    if (!is_of_toolkit(source_name(variable))) variables.push_back(variable);
  }
  return variables;
}

const ModuleVariable* variable_named(std::span<const ModuleVariable> variables,
                                     std::string_view name) {
  const std::string wanted =
      without_spaces(std::string{name.substr(name.starts_with("::") ? 2 : 0)});
  std::vector<const ModuleVariable*> matches;
  for (const ModuleVariable& variable : variables) {
    const std::string own = without_spaces(source_name(variable));
    if (own == wanted || variable.symbol == wanted) return &variable;
    if (own.ends_with("::" + wanted)) matches.push_back(&variable);
  }
  if (matches.size() < 2) return matches.empty() ? nullptr : matches.front();
  throw ArgumentError(fmt::format("{} may mean {} or {}; give the whole name", in_quotes(name),
                                  source_name(*matches[0]), source_name(*matches[1])));
}

bool declares_variable(std::string_view source, std::string_view name) {
  std::string_view word = name.substr(0, name.find('<'));
  word.remove_prefix(word.rfind(':') + 1);
  bool is_in_declaration = false;
  int depth = 0;
  const std::string code = code_of_source(source);
  const std::vector<std::string_view> tokens = tokens_of(code);
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const std::string_view token = tokens[i];
    if (token == "(" || token == "[") ++depth;
    if (token == ")" || token == "]") --depth;
    if (token == ";" || token == "{") is_in_declaration = false;
    if (token == "__constant__" || token == "__device__" || token == "__managed__") {
      is_in_declaration = true;
      depth = 0;
    }
    if (is_in_declaration && depth == 0 && token == word && tokens[i + 1] != "(") return true;
  }
  return false;
}

std::string list_variables(std::span<const ModuleVariable> variables) {
  constexpr std::size_t most_listed = 12;
  if (variables.empty()) return "it has no variables";
  std::vector<std::string> names;
  for (const ModuleVariable& variable : variables.first(std::min(variables.size(), most_listed)))
    names.push_back(source_name(variable));
  return fmt::format("it has {}{}", fmt::join(names, ", "),
                     variables.size() > most_listed ? " and more" : "");
}

}  // namespace launchfit::detail::inline tuning
