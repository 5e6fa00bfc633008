#include "tuning/evaluate/workers/workload.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/jit/variables.hpp"
#include "tuning/problem/fills.hpp"

namespace launchfit::detail::inline tuning {
namespace {

ParameterShape parameter_shape(const Argument& argument) {
  using Kind = ParameterShape::Kind;
  if (argument.memory != Argument::Memory::Value) return {Kind::Integer, sizeof(void*)};
  const std::size_t bytes = argument.type.bytes * argument.lanes;
  const bool is_real = argument.type.kind == ElementType::Kind::Real;
  if (argument.is_custom || argument.lanes > 1 || (is_real && bytes < sizeof(float)))
    return {Kind::Opaque, bytes};
  return {is_real ? Kind::Real : Kind::Integer, bytes};
}

Parameters first_of(const Space& space, const std::filesystem::path& file) {
  try {
    return space.list(1).front();
  } catch (const ArgumentError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

std::string describe_fill(const Fill& fill) {
  return fmt::format("{} {} {} {};", static_cast<int>(fill.kind),
                     fill.amount ? fill.amount->canonical() : "", fill.seed,
                     fill.kind == Fill::Kind::File ? digest_of_file(fill.file) : "");
}

}  // namespace

Workload::Workload(const std::filesystem::path& file, const ProblemSize& size, bool checks_outputs,
                   const Part& part)
    : text_(read_file(file, max_problem_mebibytes)),
      instance_(std::make_shared<const Problem>(parse_problem(text_, file, Reading::Whole)), size),
      checks_outputs_(checks_outputs),
      default_(first_of(space_, file)),
      arguments_digest_(digest_of(describe_arguments())) {
  space_ = part_of(space_, part, default_);
}

bool Workload::trusts_default() const {
  return checks_outputs_ && std::ranges::any_of(problem().arguments, [](const Argument& argument) {
           return argument.is_checked && !argument.reference;
         });
}

Setup Workload::setup(int ordinal, bool flushes_l2) const {
  return {problem().file.string(), text_, instance_.size(), ordinal, checks_outputs_, flushes_l2};
}

std::vector<std::string> Workload::notices() const {
  std::vector<std::string> all = problem().notices;
  all.insert(all.end(), source_.notices().begin(), source_.notices().end());
  return all;
}

std::string Workload::describe_arguments() const {
  std::string text = fmt::format("{} {}\n", size_text(instance_.size()), checks_outputs_);
  const bool has_stored_reference =
      std::ranges::any_of(problem().arguments, [](const Argument& argument) {
        return argument.reference && argument.reference->kind == Fill::Kind::File;
      });
  for (Argument argument : problem().arguments) {
    if (!checks_outputs_) argument.reference.reset();
    const bool is_scalar = argument.memory == Argument::Memory::Value;
    const std::size_t bytes = bytes_of(argument, instance_);
    text +=
        fmt::format("{} {} {} {} {} {} {} ", argument.name, static_cast<int>(argument.type.kind),
                    argument.type.bytes, bytes, static_cast<int>(argument.memory),
                    static_cast<int>(argument.access), argument.is_checked);
    for (const std::optional<Fill>& fill : {std::optional{argument.fill}, argument.reference}) {
      if (!fill) continue;
      text += describe_fill(*fill);
      // Most mistakes show in the first element, and so with no GPU.
      std::vector<std::byte> first(argument.type.bytes);
      fill_piece(problem(), argument, *fill,
                 is_scalar ? instance_.bindings(default_) : instance_.shared_bindings(), 0, first);
    }
    if (const std::optional<ErrorBounds>& bounds = argument.bounds)
      text += fmt::format("{:.9e} {:.9e} {:.9e}", bounds->absolute, bounds->relative,
                          bounds->total.value_or(-1));
    if (argument.is_summed) text += " sum";
    // Earlier releases drew other values, which no stored reference matched.
    if (argument.fill.is_seeded_as_in_ktt && has_stored_reference) text += " ktt";
    text += "\n";
  }
  return text;
}

std::string Workload::space_digest() const {
  std::string text;
  for (const auto& [name, values] : problem().parameters) {
    text += name;
    for (const Value& value : *values)
      text += fmt::format(" {}:{}", value.held().index(), value.text());
    text += "\n";
  }
  for (const Expression& constraint : problem().constraints) text += constraint.canonical() + "\n";
  return digest_of(text);
}

Launch Workload::launch_of(const Parameters& parameters) const {
  const Geometry geometry = instance_.geometry(parameters);
  const auto [sizes, fault] = sizes_for(geometry, instance_.size());
  if (fault) throw InputError(*fault);
  return {sizes, geometry.shared_bytes};
}

std::string Workload::scalars_of(const Parameters& parameters) const {
  std::string all;
  for (const Argument& argument : problem().arguments) {
    if (argument.memory != Argument::Memory::Value) continue;
    for (const std::byte byte : scalar_bytes(argument, instance_, parameters))
      all += static_cast<char>(byte);
  }
  return all;
}

std::variant<CompileJob, std::string> Workload::job_for(const Parameters& parameters,
                                                        const std::string& architecture) const {
  try {
    std::ignore = scalars_of(parameters);
    return source_.job_for({parameters, launch_of(parameters)}, architecture);
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    return std::string{message.substr(0, message.find('\n'))};
  }
}

std::optional<std::string> Workload::argument_fault(const Parameters& parameters,
                                                    const CompiledKernel& kernel) const {
  std::vector<ParameterShape> shapes;
  std::vector<std::string> names;
  for (const Argument& argument : problem().arguments) {
    if (!argument.is_passed()) continue;
    shapes.push_back(parameter_shape(argument));
    names.push_back(argument.name);
  }
  std::optional<std::string> fault = signature_fault(kernel.signature, shapes, names);
  if (fault && parameters == default_)
    throw InputError(fmt::format("{}: for {}, {}", problem().file.string(),
                                 in_quotes(problem().kernel), *fault));
  return fault;
}

std::vector<std::string> Workload::check_names(const CompiledKernel& kernel) const {
  std::vector<std::string> notices;
  for (const std::string& macro : kernel.redefined_macros) {
    if (std::ranges::count(problem().parameters, macro, &Problem::Parameter::name) == 0) continue;
    notices.push_back(
        fmt::format("{}: the parameter {} is defined again in the source, a header or the options, "
                    "so the kernel may not get its values; put that definition inside #ifndef {}",
                    problem().source.string(), in_quotes(macro), macro));
  }
  for (const Argument& argument : problem().arguments) {
    try {
      if (!argument.is_variable() || variable_named(kernel.variables, argument.name) != nullptr ||
          source_.declares(argument.name))
        continue;
    } catch (const ArgumentError& error) {
      throw InputError(fmt::format("{}: {}", argument.place, error.what()));
    }
    const std::string fault =
        fmt::format("{}: the kernel has no __constant__ or __device__ variable {}", argument.place,
                    in_quotes(argument.name));
    // Real files mark arrays as constant that the kernel only takes as an argument.
    const bool has_constants = std::ranges::count(kernel.variables, ModuleVariable::Space::Constant,
                                                  &ModuleVariable::space) != 0;
    const bool has_unfilled =
        has_constants && std::ranges::count_if(problem().arguments, &Argument::is_variable) <=
                             std::ssize(kernel.variables);
    if (!argument.is_passed() || has_unfilled)
      throw InputError(
          fmt::format("{} ({}); correct the name", fault, list_variables(kernel.variables)));
    notices.push_back(fault + ", so it is only passed as an argument");
  }
  return notices;
}

std::string Workload::launch_digest(const Parameters& parameters,
                                    const CompiledKernel& kernel) const {
  const Launch launch = launch_of(parameters);
  return digest_of(fmt::format("{} {} {} {} {}", digest_of(kernel.cubin), kernel.symbol,
                               profiles::describe(launch), launch.shared_bytes,
                               scalars_of(parameters)));
}

}  // namespace launchfit::detail::inline tuning
