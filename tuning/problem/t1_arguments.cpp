#include "tuning/problem/t1_arguments.hpp"

#include <spdlog/fmt/fmt.h>

#include "tuning/problem/building.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// KTT's default threshold, and the error that its relative method always lets pass.
constexpr double t1_least_error = 1e-4;

Fill read_t1_fill(const T1Object& object, const Problem& problem, const Argument& argument,
                  std::size_t position) {
  enum class Source { Constant, Random, Generator, BinaryRaw, Unsupported };
  const Located type = object.text_or("FillType", "Constant");
  const auto source = meaning_of<Source>(type, {{"Constant", Source::Constant},
                                                {"Random", Source::Random},
                                                {"Generator", Source::Generator},
                                                {"BinaryRaw", Source::BinaryRaw},
                                                {"Script", Source::Unsupported},
                                                {"BinaryHDF", Source::Unsupported}});
  switch (source) {
    case Source::Constant: {
      const bool needs_value = argument.memory == Argument::Memory::Value;
      return formula_fill(problem,
                          needs_value ? object.text("FillValue") : object.text_or("FillValue", "0"),
                          false);
    }
    case Source::Generator: return formula_fill(problem, object.text("DataSource"), true);
    case Source::BinaryRaw: return file_fill(problem, object.text("DataSource"));
    case Source::Unsupported:
      type.refuse(type.text + " is not supported; write the values to a file, and use BinaryRaw");
    case Source::Random: break;
  }
  const bool is_real = argument.type.kind == ElementType::Kind::Real;
  if (problem.has_kernel_tuner_macros && is_real) {
    // Kernel Tuner's files hold a placeholder there.
    object.pass_over({"FillValue"});
    return {.kind = Fill::Kind::Normal, .seed = position, .place = type.place};
  }
  Fill fill = uniform_fill(problem, object.text_or("FillValue", "1"),
                           object.text_or("RandomSeed", std::to_string(position)));
  fill.is_seeded_as_in_ktt = is_real && object.find("RandomSeed") != nullptr;
  return fill;
}

Expression count_in(Located size, const T1Object& kernel, const Problem& problem) {
  if (!problem.has_kernel_tuner_macros) return {size, problem.names()};
  // Where another extent names a parameter, the problem has no size to read this one from.
  const std::vector<Located> extents = kernel.texts("ProblemSize");
  for (std::size_t axis = 0; problem.size.empty() && axis < extents.size(); ++axis) {
    size.text = with_replaced(size.text, fmt::format("ProblemSize[{}]", axis),
                              "(" + extents[axis].text + ")");
  }
  // Kernel Tuner drops any fraction.
  Expression count{size, problem.names()};
  if (size.text.find_first_of("/.") == std::string::npos) return count;
  return {{"int(" + size.text + ")", size.place}, problem.names()};
}

void read_t1_type(const T1Object& object, const Problem& problem, Argument& argument) {
  set_type(argument, object.text("Type"), problem);
  if (!argument.is_custom && object.find("TypeSize") == nullptr) return;
  const Located size = object.text("TypeSize");
  const auto bytes = static_cast<std::size_t>(constant_integer(size, 1, max_type_bytes));
  if (bytes % (argument.type.bytes * argument.lanes) != 0) {
    size.refuse(fmt::format("is {}, and its Type takes {} bytes; make them agree", bytes,
                            argument.type.bytes * argument.lanes));
  }
  argument.lanes = bytes / argument.type.bytes;
}

void read_t1_argument(const T1Object& object, const T1Object& kernel, Problem& problem) {
  using Memory = Argument::Memory;
  using Access = Argument::Access;
  Argument argument{object.text_or("Name", "").text, object.place()};
  read_t1_type(object, problem, argument);
  const auto memory =
      meaning_of<std::optional<Memory>>(object.text("MemoryType"), {{"Scalar", Memory::Value},
                                                                    {"Vector", Memory::Array},
                                                                    {"Symbol", Memory::Constant},
                                                                    {"Local", std::nullopt}});
  if (!memory) {
    // CUDA has no such argument: the kernel finds it as dynamic shared memory.
    Located size = object.text("Size");
    size.text = fmt::format("({}) * {}", size.text, argument.type.bytes * argument.lanes);
    problem.program.calls.front().shared_bytes.emplace_back(size, problem.names());
    return;
  }
  argument.memory = *memory;
  if (const std::optional<Located> size = object.optional_text("Size");
      size && memory != Memory::Value)
    argument.count = count_in(*size, kernel, problem);
  // Scalars and variables can only be read.
  object.pass_over({"AccessType", "Output"});
  if (memory == Memory::Array && folded(object.text_or("MemType", "").text) == "constant") {
    argument.memory = Memory::ConstantAndArray;
  } else if (memory == Memory::Array) {
    argument.access = meaning_of<Access>(object.text_or("AccessType", "ReadWrite"),
                                         {{"ReadOnly", Access::Read},
                                          {"WriteOnly", Access::Write},
                                          {"ReadWrite", Access::ReadWrite}});
    argument.is_checked = constant_integer(object.text_or("Output", "0"), 0, 1) == 1;
    if (argument.is_checked && argument.access == Access::Read) argument.access = Access::ReadWrite;
  }
  argument.fill = read_t1_fill(object, problem, argument, problem.arguments.size());
  add_argument(problem, std::move(argument));
}

void read_t1_reference(const T1Object& object, Problem& problem) {
  const Located name = object.text("TargetName");
  object.pass_over({"Name"});
  const auto target = std::ranges::find(problem.arguments, name.text, &Argument::name);
  if (target == problem.arguments.end() || target->memory != Argument::Memory::Array)
    name.refuse(
        fmt::format("no Vector argument is named {}; name one that is", in_quotes(name.text)));
  if (target->reference) name.refuse("that argument has a reference already; keep one");
  if (target->access == Argument::Access::Read) target->access = Argument::Access::ReadWrite;

  const double threshold =
      constant_amount(object.text_or("ValidationThreshold", std::to_string(t1_least_error)));
  target->bounds = meaning_of<ErrorBounds>(
      object.text_or("ValidationMethod", "SideBySideComparison"),
      {{"SideBySideComparison", {.absolute = threshold}},
       {"SideBySideRelativeComparison", {.absolute = t1_least_error, .relative = threshold}},
       {"AbsoluteDifference", {.total = threshold}}});
  target->reference = read_t1_fill(object, problem, *target,
                                   static_cast<std::size_t>(target - problem.arguments.begin()));
}

}  // namespace

void read_t1_arguments(const T1Object& kernel, Problem& problem) {
  for (const T1Object& argument : kernel.objects("Arguments"))
    read_t1_argument(argument, kernel, problem);
  problem.program.calls.front().arguments = problem.passed_arguments();
  const std::vector<T1Object> references = kernel.objects("ReferenceArguments");
  for (const T1Object& reference : references) read_t1_reference(reference, problem);

  // Where the file singles out its results, whatever else is written may be scratch space.
  const bool marks_outputs = std::ranges::any_of(problem.arguments, &Argument::is_checked);
  for (Argument& argument : problem.arguments) {
    if (!references.empty()) {
      argument.is_checked = argument.reference.has_value();
    } else if (!marks_outputs) {
      argument.is_checked = argument.access != Argument::Access::Read;
    }
  }
}

}  // namespace launchfit::detail::inline tuning
