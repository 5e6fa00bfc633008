#include <spdlog/fmt/fmt.h>

#include "profiles/src/profile.hpp"
#include "tuning/problem/building.hpp"
#include "tuning/problem/yaml_mapping.hpp"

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

std::vector<Expression> read_yaml_extent(const YamlValue* extent, const Problem& problem) {
  if (extent == nullptr) return {};
  const std::vector<Located> texts = extent->expressions();
  if (texts.empty() || texts.size() > 3)
    extent->name().refuse("needs from one to three items: x, y and z");
  std::vector<Expression> axes;
  axes.reserve(texts.size());
  for (const Located& text : texts) axes.emplace_back(text, problem.names());
  return axes;
}

void read_yaml_geometry(const YamlMapping& root, Problem& problem) {
  for (const char* const key : {"problem_size", "items_per_block", "max_grid"})
    root.allow_one_of(key, "grid");
  problem.block = read_yaml_extent(&root.need("block"), problem);
  problem.shared_bytes.emplace_back(root.text_or("shared_bytes", "0"), problem.names());
  if (const YamlValue* const grid = root.find("grid")) {
    problem.grid = read_yaml_extent(grid, problem);
    return;
  }
  if (problem.size.empty()) root.need("problem_size").name().refuse("is empty; give its extents");
  problem.grid_unit = Problem::GridUnit::ItemsPerBlock;
  problem.grid = read_yaml_extent(root.find("items_per_block"), problem);
  problem.max_grid = read_yaml_extent(root.find("max_grid"), problem);
}

Fill read_yaml_fill(const YamlValue& value, const Problem& problem) {
  const std::uint64_t position = problem.arguments.size();
  if (!value.is_mapping()) {
    const Located text = value.text();
    if (text.text == "normal")
      return {.kind = Fill::Kind::Normal, .seed = position, .place = text.place};
    if (text.text != "random") return formula_fill(problem, text, true);
    return uniform_fill(problem, {"1", text.place}, {std::to_string(position)});
  }
  const YamlMapping source{value, {"file", "random", "seed"}};
  source.allow_one_of("file", "random");
  if (const YamlValue* const file = source.find("file")) return file_fill(problem, file->text());
  return uniform_fill(problem, source.need("random").text(),
                      source.text_or("seed", std::to_string(position)));
}

ErrorBounds read_yaml_tolerance(const YamlValue& value) {
  const YamlMapping tolerance{value, {"absolute", "relative", "total"}};
  tolerance.allow_one_of("absolute", "total");
  tolerance.allow_one_of("relative", "total");
  if (const YamlValue* const total = tolerance.find("total"))
    return {.total = constant_amount(total->text())};
  return {constant_amount(tolerance.text_or("absolute", "0")),
          constant_amount(tolerance.text_or("relative", "0"))};
}

void read_yaml_array(const YamlMapping& fields, const Problem& problem, Argument& argument) {
  using Memory = Argument::Memory;
  using Access = Argument::Access;
  const Located memory = fields.text_or("memory", "global");
  argument.memory = meaning_of<Memory>(
      memory,
      {{"global", Memory::Array}, {"constant", Memory::Constant}, {"device", Memory::Constant}});
  const Located access = fields.text_or("access", "read");
  std::tie(argument.access, argument.is_checked) =
      meaning_of<std::pair<Access, bool>>(access, {{"read", {Access::Read, false}},
                                                   {"write", {Access::Write, true}},
                                                   {"read_write", {Access::ReadWrite, true}},
                                                   {"scratch", {Access::ReadWrite, false}}});
  if (folded(memory.text) == "constant" && argument.access != Access::Read)
    access.refuse("constant memory can only be read; remove this, or use \"memory: device\"");
  if (const YamlValue* const size = fields.find("size"))
    argument.count.emplace(size->text(), problem.names());
  const bool is_input = argument.access == Access::Read ||
                        (argument.access == Access::ReadWrite && argument.is_checked);
  if (is_input || fields.find("fill") != nullptr)
    argument.fill = read_yaml_fill(fields.need("fill"), problem);

  for (const char* const key : {"reference", "tolerance", "compare"}) {
    if (const YamlValue* const value = fields.find(key); value != nullptr && !argument.is_checked)
      value->name().refuse("is for an output; give the argument the access write or read_write");
  }
  if (const YamlValue* const reference = fields.find("reference"))
    argument.reference = read_yaml_fill(*reference, problem);
  if (const YamlValue* const tolerance = fields.find("tolerance"))
    argument.bounds = read_yaml_tolerance(*tolerance);
  argument.is_summed =
      meaning_of<bool>(fields.text_or("compare", "elements"), {{"elements", false}, {"sum", true}});
}

void read_yaml_argument(const YamlValue& value, Problem& problem) {
  const std::vector<std::string> array_keys{"size",      "fill",      "access", "memory",
                                            "reference", "tolerance", "compare"};
  std::vector<std::string> keys{"type", "bytes", "value"};
  keys.insert(keys.end(), array_keys.begin(), array_keys.end());
  const YamlMapping fields{value, keys};
  Argument argument{value.name().text, value.name().place};
  set_type(argument, fields.need("type").text());
  if (argument.is_custom) {
    argument.lanes =
        static_cast<std::size_t>(constant_integer(fields.need("bytes").text(), 1, max_type_bytes));
  } else {
    fields.allow_one_of("type", "bytes");
  }
  if (const YamlValue* const scalar = fields.find("value")) {
    for (const std::string& key : array_keys) fields.allow_one_of("value", key);
    argument.fill = read_yaml_fill(*scalar, problem);
  } else {
    read_yaml_array(fields, problem, argument);
  }
  add_argument(problem, std::move(argument));
}

void read_yaml_kernel(const YamlMapping& root, Problem& problem) {
  set_kernel(problem, root.need("kernel").text());
  const Located tool = root.text_or("name", problem.tool);
  if (tool.text.empty()) tool.refuse("is empty; give a name, or leave the key out");
  problem.tool = tool.text;
  problem.index =
      static_cast<int>(constant_integer(root.text_or("index", "0"), 0, max_kernel_index));
  problem.source = problem.file.parent_path() / root.need("source").text().text;
  if (const YamlValue* const options = root.find("options")) {
    for (const YamlValue& option : options->items()) problem.options.push_back(option.text().text);
  }
  read_yaml_geometry(root, problem);
  if (const YamlValue* const arguments = root.find("arguments")) {
    for (const YamlValue& argument : arguments->members()) read_yaml_argument(argument, problem);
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
  const YamlMapping root{{only_document(std::move(text), file), file, "", {}},
                         {"kernel", "source", "name", "index", "options", "parameters",
                          "constraints", "problem_size", "block", "grid", "items_per_block",
                          "max_grid", "shared_bytes", "arguments", "search", "budget"}};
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

  read_yaml_kernel(root, problem);
  problem.search = search_named(root.text_or("search", "model"));
  if (const YamlValue* const budget = root.find("budget"))
    problem.budget = read_yaml_budget(*budget);
  return problem;
}

}  // namespace launchfit::detail::inline tuning
