#include "tuning/evaluate/workers/workload.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/check/cancellation.hpp"
#include "tuning/evaluate/workers/arguments_digest.hpp"
#include "tuning/evaluate/workers/measurements.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/jit/variables.hpp"
#include "tuning/problem/packing.hpp"
#include "tuning/problem/script.hpp"

namespace launchfit::detail::inline tuning {
namespace {

std::vector<std::byte> bytes_without_addresses(const Instance& instance, std::size_t position,
                                               const Parameters& parameters) {
  return passed_bytes(instance, position, parameters, [](std::size_t /*array*/) { return 0; });
}

ParameterShape parameter_shape(const Instance& instance, std::size_t position,
                               const Parameters& parameters) {
  using Kind = ParameterShape::Kind;
  const Argument& argument = instance.problem().arguments[position];
  const std::size_t bytes = bytes_without_addresses(instance, position, parameters).size();
  if (argument.is_array()) return {Kind::Integer, bytes};
  const DataType type = type_of(argument, parameters);
  const bool is_real = type.element.kind == ElementType::Kind::Real;
  if (argument.is_custom || !argument.members.empty() || type.lanes > 1 ||
      (is_real && bytes < sizeof(float)))
    return {Kind::Opaque, bytes};
  return {is_real ? Kind::Real : Kind::Integer, bytes};
}

/// Throws InputError if CUDA has no such launch.
Launch sizes_at(const Instance& instance, const LaunchShape& shape) {
  const auto [sizes, fault] = sizes_for(shape.geometry(), instance.size());
  if (fault) throw InputError(*fault);
  return {sizes, shape.unrounded.shared_bytes};
}

/// Otherwise a finer type would count as wrong for being nearer the truth.
void check_finest_is_first(const Problem& problem, const Parameters& first) {
  const bool is_trusted = std::ranges::any_of(problem.arguments, [](const Argument& argument) {
    return argument.is_checked &&
           (!argument.reference || argument.reference->kind == Fill::Kind::Kernel);
  });
  for (const Argument& argument : problem.arguments) {
    const double own = default_tolerance(type_of(argument, first).element);
    for (const ElementType& type : element_types_of(argument, problem)) {
      if (!is_trusted || type.kind != ElementType::Kind::Real || default_tolerance(type) >= own)
        continue;
      throw InputError(
          fmt::format("{}: the expected outputs are made with the default value of {}, which is "
                      "not its most precise "
                      "type; list that type first",
                      argument.place, argument.type_parameter));
    }
  }
}

Parameters first_of(const Space& space, const std::filesystem::path& file) {
  try {
    return space.list(1).front();
  } catch (const ArgumentError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace

Workload::Workload(const std::filesystem::path& file, const WorkloadOptions& options)
    : text_(read_file(file, max_problem_mebibytes)),
      instances_(instances_of(parse_problem(text_, file, Reading::Whole), options.sizes)),
      checks_outputs_(options.checks_outputs),
      default_(first_of(space_, file)),
      objective_(options.objective.empty() ? problem().objective
                                           : Located{options.objective, "--objective"},
                 instance(), default_) {
  space_ = part_of(space_, options.part, default_);
  if (checks_outputs_) check_finest_is_first(problem(), default_);
  std::string described = objective_.definition();
  for (const Instance& each : instances_)
    described += describe_arguments(each, default_, checks_outputs_);
  if (const std::optional<Program>& reference = problem().reference; reference && checks_outputs_)
    described += reference_.emplace(problem(), *reference).digest();
  arguments_digest_ = digest_of(described);
}

std::string Workload::objective_text() const {
  std::string text = objective_.is_time() && instances_.size() == 1 ? "" : objective_.name();
  for (std::size_t i = 0; instances_.size() > 1 && i < instances_.size(); ++i)
    text += (i == 0 ? " over " : ", ") + size_text(instances_[i].size());
  return text;
}

std::optional<double> Workload::metric_of(const Metric& metric, const TrialRecord& trial) const {
  if (trial.time_us() == 0 ||
      (reads_energy(metric, problem()) && !trial.measurements.contains(energy_measurement)))
    return std::nullopt;
  try {
    return geometric_mean(instances_.size(), [&](std::size_t size) {
      return metric_value(
          metric, instances_[size], trial.parameters,
          {trial.measurement(measurement_at(time_measurement, instances_, size)).value,
           trial.measurement(measurement_at(energy_measurement, instances_, size)).value});
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool Workload::trusts_default() const {
  return checks_outputs_ && std::ranges::any_of(problem().arguments, [](const Argument& argument) {
           return argument.is_checked && !argument.reference;
         });
}

Setup Workload::setup(int ordinal, bool flushes_l2) const {
  std::vector<ProblemSize> sizes;
  std::ranges::transform(instances_, std::back_inserter(sizes), &Instance::size);
  return {problem().file.string(), text_,     sizes, objective_.name(), ordinal,
          checks_outputs_,         flushes_l2};
}

std::vector<std::string> Workload::notices() const {
  std::vector<std::string> all = problem().notices;
  all.insert(all.end(), source_.notices().begin(), source_.notices().end());
  return all;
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
  if (problem().script) text += problem().script->digest;
  return digest_of(text);
}

Geometry Workload::geometry_of(const TrialRecord& trial, std::size_t size) const {
  const LaunchShape shape =
      instances_.at(size).shape(problem().program.calls.front(), trial.parameters);
  return with_own_cluster(shape, trial.cluster).geometry();
}

Launch Workload::launch_of(const TrialRecord& trial) const {
  return sizes_at(instance(), {geometry_of(trial)});
}

std::string Workload::launches_text(const Parameters& parameters) const {
  std::string text;
  for (const Instance& each : instances_) {
    for (const KernelCall& call : problem().program.calls) {
      const LaunchShape shape = each.shape(call, parameters);
      const Launch launch = sizes_at(each, shape);
      text += fmt::format("{} {} ", profiles::describe(launch), launch.shared_bytes);
      if (!call.cluster.empty())
        text += fmt::format("{} {} {} ", shape.cluster.x, shape.cluster.y, shape.cluster.z);
      for (const std::size_t position : call.arguments) {
        const Argument& argument = problem().arguments[position];
        if (!argument.type_parameter.empty())
          text += parameters.find(argument.type_parameter)->text();
        if (argument.is_array()) continue;
        for (const std::byte byte : bytes_without_addresses(each, position, parameters))
          text += static_cast<char>(byte);
      }
    }
  }
  return text;
}

std::variant<CompileJob, std::string> Workload::job_for(const Parameters& parameters,
                                                        const std::string& architecture) const {
  std::vector<CompileJob> jobs;
  try {
    std::ignore = launches_text(parameters);
    for (const Instance& each : instances_)
      jobs.push_back(source_.job_for(
          {parameters, sizes_at(each, each.shape(problem().program.calls.front(), parameters))},
          architecture));
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    return std::string{message.substr(0, message.find('\n'))};
  }
  if (jobs.size() == 1 ||
      std::ranges::count(jobs, jobs.front().text, &CompileJob::text) == std::ssize(jobs))
    return std::move(jobs.front());
  throw InputError(problem().file.string() +
                   ": its kernel reads grid_size_x or the like, so each size needs a compile of "
                   "its own; tune one size at a time");
}

std::optional<CompileJob> Workload::reference_job(const std::string& architecture) const {
  return reference_ ? std::optional{reference_->job_for({default_}, architecture)} : std::nullopt;
}

std::optional<std::string> Workload::argument_fault(const Program& program,
                                                    const Parameters& parameters,
                                                    const CompiledKernel& kernel) const {
  for (std::size_t i = 0; i < program.calls.size(); ++i) {
    const KernelCall& call = program.calls[i];
    std::vector<ParameterShape> shapes;
    std::vector<std::string> names;
    for (const std::size_t position : call.arguments) {
      shapes.push_back(parameter_shape(instance(), position, parameters));
      names.push_back(problem().arguments[position].name);
    }
    const std::optional<std::string> fault =
        signature_fault(kernel.entries.at(i).signature, shapes, names);
    if (!fault) continue;
    const std::string named = fmt::format("for {}, {}", in_quotes(call.kernel), *fault);
    if (parameters == default_) throw InputError(problem().file.string() + ": " + named);
    return program.calls.size() == 1 ? fault : named;
  }
  return std::nullopt;
}

std::vector<std::string> Workload::check_names(const CompiledKernel& kernel) const {
  std::vector<std::string> notices;
  for (const std::string& macro : kernel.redefined_macros) {
    if (std::ranges::count(problem().parameters, macro, &Problem::Parameter::name) == 0) continue;
    notices.push_back(
        fmt::format("{}: the parameter {} is defined again in the source, a header or the options, "
                    "so the kernel may not get its values; put that definition inside #ifndef {}",
                    problem().program.source.string(), in_quotes(macro), macro));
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
  std::string text = digest_of(kernel.cubin) + " ";
  for (const EntryPoint& entry : kernel.entries) text += entry.symbol + " ";
  return digest_of(text + launches_text(parameters) +
                   objective_.inputs_text(problem(), parameters));
}

}  // namespace launchfit::detail::inline tuning
