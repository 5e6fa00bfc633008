#include "tuning/problem/building.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <map>
#include <set>

#include "profiles/src/profile.hpp"
#include "support/files.hpp"
#include "tuning/expression/tokens.hpp"
#include "tuning/problem/script.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t max_values_in_all = 2 * max_list_items;
constexpr std::size_t max_arguments = 1024;

/// Text that would end a macro's line, or join the next one to it.
bool breaks_line(std::string_view text) {
  return text.ends_with('\\') ||
         std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; });
}

template <typename Amount>
void tighten(std::optional<Amount>& rule, Amount amount) {
  rule = std::min(rule.value_or(amount), amount);
}

}  // namespace

std::vector<std::string> Problem::names() const {
  std::vector<std::string> all;
  std::ranges::transform(parameters, std::back_inserter(all), &Parameter::name);
  if (!size.empty()) all.emplace_back("ProblemSize");
  all.insert(all.end(), axis_names.begin(), axis_names.end());
  return all;
}

std::vector<std::size_t> Problem::passed_arguments() const {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].is_passed() && !arguments[i].is_field) positions.push_back(i);
  }
  return positions;
}

std::string Problem::kernel_text() const {
  std::string text;
  for (const KernelCall& call : program.calls) text += (text.empty() ? "" : ", ") + call.kernel;
  return text;
}

Problem parse_problem(std::string text, const std::filesystem::path& file, Reading reading) {
  const std::string extension = folded(file.extension().string());
  if (extension == ".cu" || extension == ".cuh") {
    throw InputError(
        file.string() +
        ": is a kernel's source; name the problem file, YAML or T1 JSON, that describes it");
  }
  const bool is_yaml = extension == ".yaml" || extension == ".yml" || extension == script_extension;
  return (is_yaml ? parse_yaml_problem : parse_t1_problem)(std::move(text), file, reading);
}

Problem read_problem(const std::filesystem::path& file, Reading reading) {
  return parse_problem(read_file(file, max_problem_mebibytes), file, reading);
}

std::vector<Value> constant_values(const Located& source) {
  const Datum value = Expression{source, {}}.evaluate({});
  return std::holds_alternative<List>(value) ? items_of(value) : std::vector{scalar_of(value)};
}

std::int64_t constant_integer(const Located& source, std::int64_t least, std::int64_t most) {
  const std::int64_t number = Expression{source, {}}.integer({});
  if (number < least || number > most)
    source.refuse(fmt::format("is {}; it must be from {} to {}", number, least, most));
  return number;
}

double constant_amount(const Located& source) {
  const std::vector<Value> values = constant_values(source);
  const double amount = values.size() == 1 ? values[0].try_as<double>().value_or(-1) : -1;
  if (!std::isfinite(amount) || amount < 0)
    source.refuse(fmt::format("is {}; it must be a number, 0 or more", in_quotes(source.text)));
  return amount;
}

void check_new_name(const Problem& problem, const Located& name) {
  if (!is_identifier(name.text)) {
    name.refuse(in_quotes(name.text) +
                " cannot be a name; use letters, digits and underscores, and no keyword");
  }
  if (name.text == "ProblemSize" || std::ranges::count(problem.names(), name.text) != 0)
    name.refuse(fmt::format("the name {} is taken; choose another", in_quotes(name.text)));
}

void add_parameter(Problem& problem, const Located& name, const std::vector<Value>& values) {
  check_new_name(problem, name);
  if (values.empty()) name.refuse("has no values; give it one");
  std::size_t total = values.size();
  for (const Problem::Parameter& other : problem.parameters) total += other.values->size();
  if (problem.parameters.size() == max_parameters || values.size() > max_list_items ||
      total > max_values_in_all) {
    name.refuse(fmt::format(
        "is over the limit of {} parameters, {} values of one and {} of all; split the problem",
        max_parameters, max_list_items, max_values_in_all));
  }
  std::vector<Value> distinct;
  std::set<std::string> seen;
  for (const Value& value : values) {
    if (!std::isfinite(value.try_as<double>().value_or(0)) || breaks_line(value.text()))
      name.refuse(fmt::format("{} cannot be a macro's value; remove it", in_quotes(value.text())));
    const std::optional<std::int64_t> whole = value.try_as<std::int64_t>();
    if (seen.insert(whole ? std::to_string(*whole) : value.text()).second)
      distinct.push_back(value);
  }
  problem.parameters.push_back({name.text, make_list(std::move(distinct))});
}

void set_size(Problem& problem, const std::vector<Located>& extents) {
  if (extents.size() > 3) extents[3].refuse("a problem has up to three axes; remove the others");
  for (const Located& extent : extents)
    problem.size.push_back(constant_integer(extent, 1, unspecified_size - 1));
}

void set_type(Argument& argument, const Located& type, const Problem& problem) {
  const auto parameter =
      std::ranges::find(problem.parameters, type.text, &Problem::Parameter::name);
  // A switch may be called `half`.
  const auto is_type = [](const Value& value) { return type_named(value.text()).has_value(); };
  const bool is_parameter = parameter != problem.parameters.end() &&
                            (std::ranges::all_of(*parameter->values, is_type) ||
                             (!is_type(type.text) && folded(type.text) != "custom"));
  argument.is_custom = !is_parameter && folded(type.text) == "custom";
  std::vector<Value> names{argument.is_custom ? "uint8" : type.text};
  if (is_parameter) {
    names = *parameter->values;
    argument.type_parameter = type.text;
  }
  std::vector<ElementType> elements;
  for (const Value& name : names) {
    const std::optional<DataType> known = type_named(name.text());
    if (!known) {
      type.refuse(
          fmt::format("unknown type {}; use one of CUDA's, such as int, uint8, float4, half, "
                      "bfloat16 or fp8_e4m3, "
                      "or custom, or a parameter whose values are such types",
                      in_quotes(name.text())));
    }
    if (elements.empty())
      std::tie(argument.lanes, argument.alignment) = std::tie(known->lanes, known->alignment);
    elements.push_back(known->element);
  }
  argument.type = common_type(elements);
}

Fill formula_fill(const Problem& problem, const Located& formula, bool is_indexed) {
  std::vector<std::string> names = problem.names();
  if (is_indexed) {
    // The index hides a parameter of its name.
    std::ranges::replace(names, std::string{"i"}, std::string{});
    names.emplace_back("i");
  }
  return {
      .kind = Fill::Kind::Formula, .amount = Expression{formula, names}, .place = formula.place};
}

Fill uniform_fill(const Problem& problem, const Located& most, const Located& seed) {
  return {.kind = Fill::Kind::Uniform,
          .amount = Expression{most, problem.names()},
          .seed = static_cast<std::uint64_t>(Expression{seed, {}}.integer({})),
          .place = most.place};
}

Fill file_fill(const Problem& problem, const Located& path) {
  return {.kind = Fill::Kind::File,
          .file = problem.file.parent_path() / path.text,
          .place = path.place};
}

SearchKind search_named(const Located& name) {
  return meaning_of<SearchKind>(name, {{"model", SearchKind::Model},
                                       {"random", SearchKind::Sampling},
                                       {"exhaustive", SearchKind::Exhaustive}});
}

void add_budget(StopRules& budget, BudgetKind kind, const Located& amount) {
  if (kind == BudgetKind::Configurations) {
    tighten(budget.trials,
            static_cast<std::size_t>(constant_integer(amount, 1, std::numeric_limits<int>::max())));
    return;
  }
  const double number = constant_amount(amount);
  if (number == 0) amount.refuse("is 0; it must be above that");
  if (kind == BudgetKind::Seconds) {
    tighten(budget.time, std::chrono::duration<double>{number});
    return;
  }
  if (number > 1) amount.refuse("is over 1; give a share of the space, such as 0.1");
  tighten(budget.fraction, number);
}

void add_call(Program& program, const Located& name) {
  const std::string kernel{trimmed(name.text)};
  if (kernel.empty() || kernel.starts_with('<') || breaks_line(kernel))
    name.refuse("must be the name of a __global__ function, with any template arguments");
  program.calls.push_back({kernel});
}

std::string tool_name_of(const KernelCall& call) {
  return std::string{trimmed(std::string_view{call.kernel}.substr(0, call.kernel.find('<')))};
}

void add_argument(Problem& problem, Argument argument) {
  const Located here{argument.name, argument.place};
  if (problem.arguments.size() == max_arguments)
    here.refuse(fmt::format("is over the limit of {} arguments; remove some", max_arguments));
  if (argument.name.empty()) {
    if (argument.is_variable())
      here.refuse("constant memory is found by name; give that of its __constant__ variable");
    argument.name = fmt::format("argument {}", problem.arguments.size());
  }
  if (argument.is_array() && argument.is_passed() && !argument.count &&
      argument.fill.kind != Fill::Kind::File && argument.fill.kind != Fill::Kind::Captured)
    here.refuse("is an array with no size; give its number of elements");
  problem.arguments.push_back(std::move(argument));
}

}  // namespace launchfit::detail::inline tuning
