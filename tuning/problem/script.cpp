#include "tuning/problem/script.hpp"

#include <cstring>

#include "support/files.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/problem/yaml_arguments.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// A row has the position of each parameter's value, the grid and the shared bytes, as `int32_t`.
void read_table(const Located& name, const Problem& problem, Script& script) {
  constexpr std::size_t most_mebibytes = 1024;
  const std::string bytes = read_file(problem.file.parent_path() / name.text, most_mebibytes);
  const std::size_t axes = problem.parameters.size();
  Point row(axes + 4);
  const std::size_t row_bytes = row.size() * sizeof(std::int32_t);
  if (bytes.empty() || bytes.size() % row_bytes != 0)
    name.refuse("does not hold whole rows; install Launchfit again");
  const auto table = std::make_shared<Table>();
  for (std::size_t start = 0; start < bytes.size(); start += row_bytes) {
    std::memcpy(row.data(), &bytes[start], row_bytes);
    const Point& point = table->rows.emplace_back(row.begin(), row.end() - 4);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      if (point[axis] < 0 || point[axis] >= std::ssize(*problem.parameters[axis].values))
        name.refuse("does not fit the parameters; give each of their values once");
    }
    if (std::min({row[axes], row[axes + 1], row[axes + 2]}) < 1 || row[axes + 3] < 0)
      name.refuse("has an empty grid or negative shared memory; check the problem size");
    table->members.insert(point);
    script.sizes[point] = {{row[axes], row[axes + 1], row[axes + 2]}, row[axes + 3]};
  }
  script.configurations = table;
  script.digest = digest_of(bytes);
}

std::vector<std::size_t> arguments_in(const YamlValue& names, const Problem& problem) {
  std::vector<std::size_t> positions;
  for (const YamlValue& name : names.items())
    positions.push_back(argument_named(problem, name.text()));
  return positions;
}

}  // namespace

const Script::Sizes& Script::sizes_of(const Problem& problem, const Parameters& parameters) const {
  Point point;
  for (const auto& [name, values] : problem.parameters)
    point.push_back(static_cast<std::int32_t>(std::ranges::find(*values, *parameters.find(name)) -
                                              values->begin()));
  return sizes.at(point);
}

void read_script(const YamlValue& value, Problem& problem) {
  const YamlMapping fields{value, {"table", "verify", "outputs", "textures"}};
  const auto script = std::make_shared<Script>();
  read_table(fields.need("table").text(), problem, *script);
  for (const YamlValue& word : fields.need("verify").items())
    script->verify.push_back(word.text().text);
  script->outputs = arguments_in(fields.need("outputs"), problem);
  // A script's textures are variables of the module.
  for (const std::size_t position : arguments_in(fields.need("textures"), problem))
    problem.arguments[position].memory = Argument::Memory::Constant;
  problem.program.calls.front().arguments = problem.passed_arguments();
  for (Argument& argument : problem.arguments) {
    if (argument.bounds) argument.bounds->are_summed = true;
  }
  problem.has_kernel_tuner_macros = true;
  problem.script = script;
}

}  // namespace launchfit::detail::inline tuning
