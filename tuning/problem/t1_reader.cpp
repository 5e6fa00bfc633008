#include <spdlog/fmt/fmt.h>

#include <array>
#include <map>

#include "profiles/src/json_input.hpp"
#include "support/join.hpp"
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
  std::vector<Value> values = read_t1_values(parameter, problem.has_kernel_tuner_macros);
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

/// Kernel Tuner takes the block from parameters with these names, in any letter case.
std::optional<std::string> block_parameter(const Problem& problem, std::size_t axis) {
  std::optional<std::string> found;
  for (const auto& [name, values] : problem.parameters) {
    if (name == block_size_names.at(axis)) return name;
    if (folded(name) == block_size_names.at(axis)) found = name;
  }
  return found;
}

bool reads_parameter(const Expression& expression, const Problem& problem) {
  const std::vector<std::size_t> slots = expression.names_used();
  return !slots.empty() && slots.front() < problem.parameters.size();
}

/// Kernel Tuner's files hold placeholders in LocalSize, so that counts only where no parameter
/// gives the block.
std::vector<Expression> read_kernel_tuner_block(const T1Object& kernel, const Problem& problem) {
  std::vector<Expression> block;
  bool has_parameter = false;
  for (std::size_t axis = 0; axis < t1_axes.size(); ++axis) {
    const std::optional<std::string> name = block_parameter(problem, axis);
    has_parameter = has_parameter || name;
    block.emplace_back(Located{name.value_or(axis == 0 ? "256" : "1"), kernel.place()},
                       problem.names());
  }
  if (has_parameter || kernel.find("LocalSize") == nullptr) return block;
  return read_t1_extent(kernel.object("LocalSize"), problem);
}

void read_kernel_tuner_geometry(const T1Object& kernel, Problem& problem) {
  KernelCall& call = problem.program.calls.front();
  call.block = read_kernel_tuner_block(kernel, problem);
  kernel.pass_over(
      {"LocalSize", "GlobalSize", "GlobalSizeType", "GridDivX", "GridDivY", "GridDivZ"});
  const std::vector<Located> extents = kernel.texts("ProblemSize");
  if (extents.size() > 3) set_size(problem, extents);
  if (!problem.size.empty()) call.grid_unit = KernelCall::GridUnit::ItemsPerBlock;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::string key = std::string{"GridDiv"} + t1_axes.at(axis);
    std::vector<std::string> factors;
    for (const Located& factor : kernel.texts(key)) factors.push_back("int(" + factor.text + ")");
    // With no divisor given, a block that is not tuned takes one item.
    if (factors.empty())
      factors.push_back(reads_parameter(call.block[axis], problem) ? call.block[axis].source().text
                                                                   : "1");
    Located divisor{fmt::format("{}", fmt::join(factors, " * ")), kernel.text_or(key, "").place};
    if (problem.size.empty())
      divisor.text = fmt::format("-(-int({}) // ({}))", extents[axis].text, divisor.text);
    call.grid.emplace_back(divisor, problem.names());
  }
}

void read_ktt_geometry(const T1Object& kernel, Problem& problem) {
  KernelCall& call = problem.program.calls.front();
  using Unit = KernelCall::GridUnit;
  call.block = read_t1_extent(kernel.object("LocalSize"), problem);
  call.grid = read_t1_extent(kernel.object("GlobalSize"), problem);
  call.grid_unit = meaning_of<Unit>(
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
  add_call(problem.program, name);
  problem.tool = tool_name_of(problem.program.calls.front());
  problem.program.source =
      find_t1_source(problem.file.parent_path(), kernel.text("KernelFile").text);
  for (const Located& option : kernel.texts("CompilerOptions"))
    problem.options.push_back(option.text);

  (problem.has_kernel_tuner_macros ? read_kernel_tuner_geometry : read_ktt_geometry)(kernel,
                                                                                     problem);
  problem.program.calls.front().shared_bytes.emplace_back(kernel.text_or("SharedMemory", "0"),
                                                          problem.names());
  read_t1_arguments(kernel, problem);
  if (kernel.find("Device") != nullptr) {
    const T1Object device = kernel.object("Device");
    problem.device = static_cast<int>(
        constant_integer(device.text_or("DeviceId", "0"), 0, std::numeric_limits<int>::max()));
    // CUDA has one platform.
    device.pass_over({"PlatformId"});
  }
  if (const std::optional<Located> recording = kernel.optional_text("SimulationInput"))
    problem.notices.push_back(recording->place +
                              ": is not used; every time is measured on the GPU");
  kernel.pass_over({"BenchmarkName", "Misc"});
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

/// A size that names a parameter differs between configurations. The problem then has none, and its
/// grid is spelt out.
void read_t1_size(const T1Object& kernel, const T1Object& space, Problem& problem) {
  const std::vector<Located> extents = kernel.texts("ProblemSize");
  problem.has_kernel_tuner_macros = !extents.empty();
  std::vector<std::string> names;
  for (const T1Object& parameter : space.objects("TuningParameters"))
    names.push_back(parameter.text("Name").text);
  if (std::ranges::any_of(extents, [&](const Located& extent) {
        return !Expression{extent, names}.names_used().empty();
      }))
    return;
  set_size(problem, extents);
  problem.size_is_list = extents.empty() || kernel.find("ProblemSize")->is_array();
}

void note_unread_keys(const T1Object& root, Problem& problem) {
  const std::map<std::string_view, const char*> in_their_place{
      {"General.OutputFile", "give --results"},
      {"General.OutputFormat", "--results writes T4"},
      {"General.TimeUnit", "--results writes milliseconds"},
      {"KernelSpecification.Device.Name", "choose the GPU with --device"},
      {"KernelSpecification.Profiling", "only times are measured"},
      {"Search.Attributes", "the searches here have no settings"}};
  root.pass_over({"$schema"});
  if (const nlohmann::json* const general = root.find("General");
      general != nullptr && general->is_object())
    root.object("General").pass_over({"FormatVersion", "BenchmarkName"});
  for (const std::string& path : root.unread()) {
    const auto known = in_their_place.find(path);
    problem.notices.push_back(fmt::format("{}: {} is not used{}{}", root.place(), in_quotes(path),
                                          known == in_their_place.end() ? "" : "; ",
                                          known == in_their_place.end() ? "" : known->second));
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
  const T1Object space = root.object("ConfigurationSpace");
  if (root.find("KernelSpecification") != nullptr) {
    read_t1_size(root.object("KernelSpecification"), space, problem);
  }
  for (const T1Object& parameter : space.objects("TuningParameters"))
    read_t1_parameter(parameter, problem);
  if (problem.parameters.empty())
    throw InputError(space.place() + ": has no TuningParameters; add one");
  // Real files use names that their "Parameters" leave out, so that list is not read.
  const std::vector<std::string> names = problem.names();
  for (const T1Object& condition : space.objects("Conditions")) {
    problem.constraints.emplace_back(condition.text("Expression"), names);
    condition.pass_over({"Parameters"});
  }
  if (reading == Reading::SpaceOnly) return problem;

  read_t1_kernel(root.object("KernelSpecification"), problem);
  read_t1_search(root, problem);
  note_unread_keys(root, problem);
  return problem;
}

}  // namespace launchfit::detail::inline tuning
