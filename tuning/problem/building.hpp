#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

#include "support/text.hpp"
#include "tuning/problem/problem.hpp"

// What the readers of both formats share. Everything here throws InputError.

namespace launchfit::detail::inline tuning {

inline constexpr std::int64_t max_type_bytes =
    32'764;  ///< All that a kernel's parameters may take.

Problem parse_t1_problem(std::string text, const std::filesystem::path& file, Reading reading);
Problem parse_yaml_problem(std::string text, const std::filesystem::path& file, Reading reading);

/// Ignores case.
template <typename Meaning>
Meaning meaning_of(const Located& word,
                   std::initializer_list<std::pair<const char*, Meaning>> choices) {
  std::vector<std::string> known;
  for (const auto& [spelling, meaning] : choices) {
    if (folded(spelling) == folded(word.text)) return meaning;
    known.emplace_back(spelling);
  }
  word.refuse("is " + in_quotes(word.text) + "; use " + alternatives(known));
}

// These evaluate an expression that has no names.
std::vector<Value> constant_values(const Located& source);  ///< One value is a list of it.
std::int64_t constant_integer(const Located& source, std::int64_t least, std::int64_t most);
double constant_amount(const Located& source);  ///< Finite, and 0 or more.

/// Refuses a name that cannot be a macro, or that is taken.
void check_new_name(const Problem& problem, const Located& name);

/// Of a repeated value it keeps the first.
void add_parameter(Problem& problem, const Located& name, const std::vector<Value>& values);

void set_size(Problem& problem, const std::vector<Located>& extents);

/// A type's name, or a parameter whose values are such. `custom` has one lane until its size is
/// known.
void set_type(Argument& argument, const Located& type, const Problem& problem);

/// An expression that may also read `i`, where `is_indexed`.
Fill formula_fill(const Problem& problem, const Located& formula, bool is_indexed);
Fill uniform_fill(const Problem& problem, const Located& most, const Located& seed);
Fill file_fill(const Problem& problem, const Located& path);

SearchKind search_named(const Located& name);

enum class BudgetKind { Configurations, Seconds, Fraction };

/// Of two budgets of one kind, the smaller counts.
void add_budget(StopRules& budget, BudgetKind kind, const Located& amount);

class YamlValue;
StopRules read_yaml_budget(const YamlValue& value);

void add_call(Program& program, const Located& name);
/// Its kernel's name, without template arguments.
std::string tool_name_of(const KernelCall& call);
void add_argument(Problem& problem, Argument argument);

}  // namespace launchfit::detail::inline tuning
