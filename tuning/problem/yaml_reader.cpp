#include <spdlog/fmt/fmt.h>

#include "profiles/src/profile.hpp"
#include "tuning/problem/building.hpp"
#include "tuning/problem/captured_arguments.hpp"
#include "tuning/problem/objective.hpp"
#include "tuning/problem/script.hpp"
#include "tuning/problem/yaml_arguments.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// In a list, what does not start as a number or a call is text, such as a type's name.
std::vector<Value> read_yaml_values(const YamlValue& parameter) {
  if (!parameter.is_list()) return constant_values(parameter.text());
  std::vector<Value> values;
  const auto add = [&](const std::vector<Value>& more) {
    values.insert(values.end(), more.begin(), more.end());
  };
  const std::vector<YamlValue> items = parameter.items();
  const std::vector<Located> texts = parameter.expressions();
  for (std::size_t i = 0; i < texts.size() && values.size() <= max_list_items; ++i) {
    const auto& [text, place] = texts[i];
    const bool is_quoted = texts.size() == items.size() && items[i].is_quoted();
    const bool is_flag = folded(text) == "true" || folded(text) == "false";
    if (!is_quoted && text.find(" for ") != std::string::npos) {
      add(constant_values({"[" + text + "]", place}));
    } else if (!is_quoted && is_flag) {
      add({folded(text) == "true"});
    } else if (!is_quoted &&
               (text.find_first_of("+-.0123456789") == 0 || text.find('(') != std::string::npos)) {
      add(constant_values(texts[i]));
    } else {
      add({text});
    }
  }
  return values;
}

void read_yaml_size(const YamlValue& size, Problem& problem) {
  if (!size.is_mapping()) {
    set_size(problem, size.expressions());
    problem.size_is_list = size.is_list();
    return;
  }
  std::vector<Located> extents;
  const std::vector<YamlValue> axes = size.members();
  std::ranges::transform(axes, std::back_inserter(extents), &YamlValue::text);
  set_size(problem, extents);
  for (const YamlValue& axis : axes) {
    check_new_name(problem, axis.name());
    problem.axis_names.push_back(axis.name().text);
  }
}

const std::vector<std::string>& launch_keys() {
  static const std::vector<std::string> keys{"kernel",          "block",    "grid",
                                             "items_per_block", "max_grid", "shared_bytes",
                                             "cooperative",     "cluster"};
  return keys;
}

std::vector<std::string> launch_keys_and(std::vector<std::string> more) {
  more.insert(more.end(), launch_keys().begin(), launch_keys().end());
  return more;
}

/// Its kernel gets all of the problem's arguments.
KernelCall& read_yaml_call(const YamlMapping& fields, const Problem& problem, Program& program) {
  add_call(program, fields.need("kernel").text());
  KernelCall& call = program.calls.back();
  for (const char* const key : {"items_per_block", "max_grid"}) fields.allow_one_of(key, "grid");
  call.block = read_yaml_extent(&fields.need("block"), problem);
  call.shared_bytes.emplace_back(fields.text_or("shared_bytes", "0"), problem.names());
  call.cluster = read_yaml_extent(fields.find("cluster"), problem);
  call.is_cooperative = read_yaml_flag(fields, "cooperative");
  call.arguments = problem.passed_arguments();
  if (const YamlValue* const grid = fields.find("grid")) {
    call.grid = read_yaml_extent(grid, problem);
    return call;
  }
  if (problem.size.empty())
    fields.need("block").name().refuse(
        R"(needs a "problem_size" with its extents, or a "grid"; add one)");
  call.grid_unit = KernelCall::GridUnit::ItemsPerBlock;
  call.grid = read_yaml_extent(fields.find("items_per_block"), problem);
  call.max_grid = read_yaml_extent(fields.find("max_grid"), problem);
  return call;
}

void read_yaml_passed(const YamlMapping& fields, const Problem& problem, KernelCall& call) {
  const YamlValue* const names = fields.find("arguments");
  if (names == nullptr) return;
  call.arguments.clear();
  for (const YamlValue& name : names->items()) {
    call.arguments.push_back(argument_named(problem, name.text()));
    if (!problem.arguments[call.arguments.back()].is_passed())
      name.name().refuse(in_quotes(name.text().text) +
                         " is a variable, which is not passed; remove it here");
  }
}

/// From `kernels`, or else from the mapping's own keys.
void read_yaml_calls(const YamlMapping& fields, const Problem& problem, Program& program) {
  constexpr std::size_t most_kernels = 64;
  const YamlValue* const kernels = fields.find("kernels");
  if (kernels == nullptr) {
    read_yaml_call(fields, problem, program);
    return;
  }
  for (const std::string& key : launch_keys()) fields.allow_one_of("kernels", key);
  const std::vector<YamlValue> items = kernels->items();
  if (items.empty() || items.size() > most_kernels)
    kernels->name().refuse(fmt::format("needs from 1 to {} kernels", most_kernels));
  for (const YamlValue& item : items) {
    const YamlMapping own{item, launch_keys_and({"arguments"})};
    read_yaml_passed(own, problem, read_yaml_call(own, problem, program));
  }
}

void read_yaml_reference(const YamlValue& value, Problem& problem) {
  const YamlMapping fields{value, launch_keys_and({"source", "kernels", "arguments"})};
  fields.allow_one_of("kernels", "arguments");
  Program reference{problem.program.source};
  if (const YamlValue* const source = fields.find("source"))
    reference.source = problem.file.parent_path() / source->text().text;
  read_yaml_calls(fields, problem, reference);
  read_yaml_passed(fields, problem, reference.calls.front());
  problem.reference = std::move(reference);
  bool is_used = false;
  for (Argument& argument : problem.arguments) {
    if (!argument.is_checked || argument.reference) continue;
    argument.reference = Fill{.kind = Fill::Kind::Kernel, .place = value.name().place};
    is_used = true;
  }
  if (!is_used)
    value.name().refuse(
        "is for outputs with no reference of their own, and there is none; remove one of them");
}

void read_yaml_program(const YamlMapping& root, Problem& problem) {
  problem.program.source = problem.file.parent_path() / root.need("source").text().text;
  problem.compiler =
      meaning_of<CompilerKind>(root.text_or("compiler", "nvrtc"),
                               {{"nvrtc", CompilerKind::Nvrtc}, {"nvcc", CompilerKind::Nvcc}});
  if (const YamlValue* const options = root.find("options")) {
    for (const YamlValue& option : options->items()) {
      if (option.is_mapping())
        option.name().refuse("YAML takes {NAME} for a mapping; put the option in quotes");
      problem.options.push_back(option.text().text);
    }
  }
  const YamlValue* const capture = root.find("capture");
  if (const YamlValue* const arguments = root.find("arguments"))
    read_yaml_arguments(*arguments, problem, capture != nullptr);
  root.allow_one_of("problem_size", "grid");
  read_yaml_calls(root, problem, problem.program);
  if (const YamlValue* const reference = root.find("reference"))
    read_yaml_reference(*reference, problem);
  if (capture != nullptr) take_from_capture(problem, capture->text());

  const Located tool = root.text_or("name", tool_name_of(problem.program.calls.front()));
  if (tool.text.empty()) tool.refuse("is empty; give a name, or leave the key out");
  problem.tool = tool.text;
  problem.index =
      static_cast<int>(constant_integer(root.text_or("index", "0"), 0, max_kernel_index));
}

void read_yaml_metrics(const YamlValue& metrics, Problem& problem) {
  std::vector<std::string> names = problem.names();
  for (const char* const measured : measured_names) {
    // What is measured hides a parameter of its name.
    std::ranges::replace(names, std::string{measured}, std::string{});
    names.emplace_back(measured);
  }
  for (const YamlValue& metric : metrics.members()) {
    constexpr std::array in_results{"", "cost", "energy_j", "block", "grid", "resources", "reason"};
    const std::string& name = metric.name().text;
    if (is_built_in_objective(name) || std::ranges::count(in_results, name) != 0)
      metric.name().refuse("is the name of an objective or a measurement; choose another");
    problem.metrics.push_back({metric.name().text, {metric.text(), names}});
  }
}

}  // namespace

StopRules read_yaml_budget(const YamlValue& value) {
  StopRules budget;
  if (!value.is_mapping()) {
    add_budget(budget, BudgetKind::Configurations, value.text());
    return budget;
  }
  for (const YamlValue& rule : value.members()) {
    const auto kind =
        meaning_of<BudgetKind>(rule.name(), {{"configurations", BudgetKind::Configurations},
                                             {"seconds", BudgetKind::Seconds},
                                             {"fraction", BudgetKind::Fraction}});
    add_budget(budget, kind, rule.text());
  }
  return budget;
}

Problem parse_yaml_problem(std::string text, const std::filesystem::path& file, Reading reading) {
  std::vector<std::string> keys =
      launch_keys_and({"kernels", "source", "compiler", "name", "index", "options", "parameters",
                       "constraints", "problem_size", "arguments", "reference", "metrics",
                       "objective", "search", "budget", "capture"});
  if (file.extension() == script_extension) keys.emplace_back("script");
  const YamlMapping root{{only_document(std::move(text), file), file, "", {}}, keys};
  Problem problem{file};
  if (const YamlValue* const size = root.find("problem_size")) read_yaml_size(*size, problem);
  const YamlValue& parameters = root.need("parameters");
  for (const YamlValue& parameter : parameters.members())
    add_parameter(problem, parameter.name(), read_yaml_values(parameter));
  if (problem.parameters.empty()) parameters.name().refuse("is empty; add a parameter");
  if (const YamlValue* const constraints = root.find("constraints")) {
    const std::vector<std::string> names = problem.names();
    for (const Located& constraint : constraints->expressions())
      problem.constraints.emplace_back(constraint, names);
  }
  if (reading == Reading::SpaceOnly) return problem;

  read_yaml_program(root, problem);
  if (const YamlValue* const script = root.find("script")) read_script(*script, problem);
  if (const YamlValue* const metrics = root.find("metrics")) read_yaml_metrics(*metrics, problem);
  problem.objective = root.text_or("objective", "time");
  problem.search = search_named(root.text_or("search", "model"));
  if (const YamlValue* const budget = root.find("budget"))
    problem.budget = read_yaml_budget(*budget);
  return problem;
}

}  // namespace launchfit::detail::inline tuning
