#include <spdlog/fmt/fmt.h>

#include <array>

#include "profiles/src/json_input.hpp"
#include "tuning/problem/building.hpp"
#include "tuning/problem/t1_arguments.hpp"

// A file with a ProblemSize is in Kernel Tuner's dialect, and any other in KTT's.

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::array t1_axes{"X", "Y", "Z"};
constexpr std::array block_size_names{"block_size_x", "block_size_y", "block_size_z"};

std::vector<Value> read_t1_values(const T1Object& parameter, bool is_for_kernel_tuner) {
  enum class Type { Number, Unsigned, Real, Text };
  const Located type_name = parameter.text("Type");
  const auto type = meaning_of<Type>(type_name, {{"int", Type::Number},
                                                 {"uint", Type::Unsigned},
                                                 {"float", Type::Real},
                                                 {"bool", Type::Number},
                                                 {"string", Type::Text}});
  const Located source = parameter.text("Values");
  std::vector<Value> values = constant_values(source);
  for (Value& value : values) {
    const std::optional<double> number = value.try_as<double>();
    if (type != Type::Text && (!number || (type == Type::Unsigned && *number < 0))) {
      source.refuse(fmt::format("{} is not of the Type {}; change one of them",
                                in_quotes(value.text()), type_name.text));
    }
    if (type == Type::Real && number && !is_for_kernel_tuner) value = *number;
  }
  return values;
}

void read_t1_parameter(const T1Object& parameter, Problem& problem) {
  const Located name = parameter.text("Name");
  std::vector<Value> values = read_t1_values(parameter, !problem.size.empty());
  if (const nlohmann::json* const given = parameter.find("Default");
      given != nullptr && !values.empty()) {
    const auto wanted = std::ranges::find(values, parameter_value(*given));
    if (wanted != values.end()) {
      std::rotate(values.begin(), wanted, wanted + 1);
    } else {
      problem.notices.push_back(fmt::format("{}: is not among the Values, so {} is the default",
                                            parameter.text("Default").place,
                                            values.front().text()));
    }
  }
  add_parameter(problem, name, values);
}

/// Kernel Tuner also looks in the working folder and one level up. The nearest file wins here.
std::filesystem::path find_t1_source(const std::filesystem::path& folder, const std::string& name) {
  std::error_code unknown;
  for (const std::filesystem::path& file :
       {folder / name, std::filesystem::path{name}, folder / ".." / name}) {
    if (std::filesystem::exists(file, unknown)) return file;
  }
  return folder / name;
}

std::vector<Expression> read_t1_extent(const T1Object& extent, const Problem& problem) {
  std::vector<Expression> axes;
  axes.reserve(t1_axes.size());
  for (const char* const axis : t1_axes)
    axes.emplace_back(axes.empty() ? extent.text(axis) : extent.text_or(axis, "1"),
                      problem.names());
  return axes;
}

/// Kernel Tuner goes by the parameters' names, and its files hold placeholders in LocalSize.
std::vector<Expression> read_kernel_tuner_block(const T1Object& kernel, const Problem& problem) {
  const std::vector<std::string> names = problem.names();
  const auto exists = [&](const char* name) { return std::ranges::count(names, name) != 0; };
  if (std::ranges::none_of(block_size_names, exists) && kernel.find("LocalSize") != nullptr)
    return read_t1_extent(kernel.object("LocalSize"), problem);
  std::vector<Expression> block;
  for (const char* const name : block_size_names) {
    const char* const otherwise = block.empty() ? "256" : "1";
    block.emplace_back(Located{exists(name) ? name : otherwise, kernel.place()}, names);
  }
  return block;
}

void read_kernel_tuner_geometry(const T1Object& kernel, Problem& problem) {
  problem.has_kernel_tuner_macros = true;
  problem.block = read_kernel_tuner_block(kernel, problem);
  problem.grid_unit = Problem::GridUnit::ItemsPerBlock;
  for (std::size_t axis = 0; axis < problem.size.size(); ++axis) {
    const std::string key = std::string{"GridDiv"} + t1_axes.at(axis);
    std::vector<std::string> factors;
    for (const Located& factor : kernel.texts(key)) factors.push_back("int(" + factor.text + ")");
    const Located product{fmt::format("{}", fmt::join(factors, " * ")),
                          kernel.text_or(key, "").place};
    problem.grid.push_back(factors.empty() ? problem.block[axis]
                                           : Expression{product, problem.names()});
  }
}

void read_ktt_geometry(const T1Object& kernel, Problem& problem) {
  using Unit = Problem::GridUnit;
  problem.block = read_t1_extent(kernel.object("LocalSize"), problem);
  problem.grid = read_t1_extent(kernel.object("GlobalSize"), problem);
  problem.grid_unit = meaning_of<Unit>(
      kernel.text_or("GlobalSizeType", "CUDA"),
      {{"CUDA", Unit::Blocks}, {"OpenCL", Unit::Threads}, {"Vulkan", Unit::Blocks}});
}

void read_t1_kernel(const T1Object& kernel, Problem& problem) {
  if (const Located language = kernel.text("Language"); folded(language.text) != "cuda") {
    language.refuse(
        fmt::format("the kernel is in {}, and only CUDA can be tuned; `launchfit space` can count "
                    "its configurations",
                    in_quotes(language.text)));
  }
  Located name = kernel.text("KernelName");
  std::vector<std::string> types;
  for (const Located& type : kernel.texts("KernelTypeNames")) types.push_back(type.text);
  if (!types.empty()) name.text += fmt::format("<{}>", fmt::join(types, ", "));
  set_kernel(problem, name);
  problem.source = find_t1_source(problem.file.parent_path(), kernel.text("KernelFile").text);
  for (const Located& option : kernel.texts("CompilerOptions"))
    problem.options.push_back(option.text);

  (problem.size.empty() ? read_ktt_geometry : read_kernel_tuner_geometry)(kernel, problem);
  problem.shared_bytes.emplace_back(kernel.text_or("SharedMemory", "0"), problem.names());
  read_t1_arguments(kernel, problem);
  if (kernel.find("Device") != nullptr) {
    problem.device = static_cast<int>(constant_integer(
        kernel.object("Device").text_or("DeviceId", "0"), 0, std::numeric_limits<int>::max()));
  }
  if (const std::optional<Located> recording = kernel.optional_text("SimulationInput"))
    problem.notices.push_back(recording->place +
                              ": is not used; every time is measured on the GPU");
}

void read_t1_search(const T1Object& root, Problem& problem) {
  for (const T1Object& budget : root.objects("Budget")) {
    const auto kind = meaning_of<BudgetKind>(budget.text("Type"),
                                             {{"ConfigurationCount", BudgetKind::Configurations},
                                              {"TuningDuration", BudgetKind::Seconds},
                                              {"ConfigurationFraction", BudgetKind::Fraction}});
    add_budget(problem.budget, kind, budget.text("BudgetValue"));
  }
  if (root.find("Search") == nullptr) return;
  const Located search = root.object("Search").text("Name");
  const std::string name = folded(search.text);
  if (name == "deterministic" || name == "brute_force") {
    problem.search = SearchKind::Exhaustive;
  } else if (name == "random" || name == "random_sample") {
    problem.search = SearchKind::Sampling;
  } else {
    problem.notices.push_back(
        fmt::format("{}: there is no search {} here, so the default one stands in", search.place,
                    in_quotes(search.text)));
  }
}

}  // namespace

Problem parse_t1_problem(std::string text, const std::filesystem::path& file, Reading reading) {
  std::vector<nlohmann::json> documents;
  for_each_json_entry(std::move(text), file.string(),
                      [&](nlohmann::json& entry) { documents.push_back(std::move(entry)); });
  if (documents.size() != 1)
    throw InputError(file.string() + ": is a list; name a file with one T1 problem");
  const T1Object root{documents.front(), file.string(), file.string() + ": "};

  Problem problem{file};
  if (root.find("KernelSpecification") != nullptr) {
    const T1Object kernel = root.object("KernelSpecification");
    set_size(problem, kernel.texts("ProblemSize"));
    problem.size_is_list = problem.size.empty() || kernel.find("ProblemSize")->is_array();
  }
  const T1Object space = root.object("ConfigurationSpace");
  for (const T1Object& parameter : space.objects("TuningParameters"))
    read_t1_parameter(parameter, problem);
  if (problem.parameters.empty())
    throw InputError(space.place() + ": has no TuningParameters; add one");
  // Real files use names that their "Parameters" leave out, so that list is not read.
  const std::vector<std::string> names = problem.names();
  for (const T1Object& condition : space.objects("Conditions"))
    problem.constraints.emplace_back(condition.text("Expression"), names);
  if (reading == Reading::SpaceOnly) return problem;

  read_t1_kernel(root.object("KernelSpecification"), problem);
  read_t1_search(root, problem);
  return problem;
}

}  // namespace launchfit::detail::inline tuning
