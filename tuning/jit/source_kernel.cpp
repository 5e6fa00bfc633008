#include <spdlog/fmt/fmt.h>

#include <launchfit/source_kernel.hpp>
#include "profiles/src/variants.hpp"
#include "service/variants/store.hpp"
#include "tuning/evaluate/workers/source_tuning.hpp"
#include "tuning/jit/compile_inputs.hpp"
#include "tuning/jit/module_table.hpp"
#include "tuning/problem/packing.hpp"
#include "tuning/space/model.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit {

using namespace detail;

struct SourceKernel::Parts {
  explicit Parts(const std::filesystem::path& file)
      : problem(std::make_shared<const Problem>(read_problem(file, Reading::Whole))),
        source(*problem),
        absolute_file(std::filesystem::absolute(file)) {}

  /// Each of the problem's kernels; or else why one must not be launched.
  using Prepared = std::variant<std::vector<CompiledVariant>, std::string>;

  Prepared prepare(const Instance& instance, const Parameters& parameters, Origin origin,
                   IVariantStore& store) {
    const Target target = store.target({});
    std::vector<LaunchShape> shapes;
    try {
      for (const KernelCall& call : problem->program.calls)
        shapes.push_back(instance.shape(call, parameters));
    } catch (const InputError& error) {
      return error.what();
    }
    // Whether a cooperative grid fits is known only once the kernel is compiled.
    Geometry first = shapes.front().geometry();
    first.cooperative = false;
    const FittedGeometry fitted = fit_geometry(first, instance.size(), target);
    if (fitted.fault) return *fitted.fault;
    Variant variant{parameters, fitted.launch};
    variant.launch.origin = origin;
    const CompileJob job =
        source.job_for(variant, architecture_of(target.device.major, target.device.minor));
    std::vector<CompiledVariant> kernels;
    try {
      for (const LaunchShape& shape : shapes) {
        auto loaded = modules.load(job, kernels.size(), variant, shape, instance.size(), store);
        if (const auto* const fault = std::get_if<std::string>(&loaded)) return *fault;
        kernels.push_back(std::get<CompiledVariant>(std::move(loaded)));
      }
    } catch (const CompileFailure& failure) {
      return fmt::format("it does not compile: {}", failure.what());
    }
    return kernels;
  }

  const std::shared_ptr<const Problem> problem;
  const CompileInputs source;
  const std::filesystem::path absolute_file;
  ModuleTable modules;
};

SourceKernel::SourceKernel(const std::filesystem::path& problem)
    : parts_(std::make_shared<Parts>(problem)) {}

CompiledVariant SourceKernel::variant_for(const IKernelSizeOptimizer& service,
                                          const ProblemSize& size) const {
  if (parts_->problem->program.calls.size() > 1)
    throw ArgumentError(parts_->problem->file.string() +
                        ": has several kernels; call sequence_for");
  return sequence_for(service, size).front();
}

std::vector<CompiledVariant> SourceKernel::sequence_for(const IKernelSizeOptimizer& service,
                                                        const ProblemSize& size) const {
  const Problem& problem = *parts_->problem;
  check_variant_key(problem.tool, problem.index, size);
  const Instance instance{parts_->problem, size};
  const Space space = instance.space();
  IVariantStore& store = store_of(service);
  const VariantMatches found =
      store.matches({problem.tool, problem.index, instance.size(), /*reads_output=*/true});

  for (const VariantMatch& match : found.ranked) {
    const TunedVariant& kept = *match.variant;
    if (!kept.pins.empty()) continue;
    const Origin origin = match.origin_for(instance.size(), found.usage);
    const bool is_stale = kept.origin != Origin::Pinned && !kept.fingerprint.empty() &&
                          !parts_->source.is_in(kept.fingerprint);
    const std::optional<Point> point = space.model().point_of(kept.parameters);
    Parts::Prepared result{is_stale ? "the kernel has changed since it was tuned"
                                    : "its parameters are not in the space"};
    if (point && !is_stale)
      result = parts_->prepare(instance, space.model().parameters_of(*point), origin, store);
    if (auto* const ready = std::get_if<std::vector<CompiledVariant>>(&result))
      return std::move(*ready);
    store.report(match.place(),
                 fmt::format("{}: not served for size {}: {}; tune again", match.place(),
                             size_text(instance.size()), std::get<std::string>(result)),
                 is_stale || origin != Origin::Borrowed);
  }

  const Parameters first = space.list(1).front();
  auto result = parts_->prepare(instance, first, Origin::Trial, store);
  const std::string title =
      fmt::format("{} has no tuned variant for this GPU", problem.file.string());
  if (const auto* const fault = std::get_if<std::string>(&result)) {
    throw LaunchLimitError(
        fmt::format("{}, and its default configuration {} cannot be launched: {}; tune it", title,
                    first.text(), *fault));
  }
  store.report(title, title + ", so it runs its default configuration; run launchfit tune", false);
  return std::get<std::vector<CompiledVariant>>(std::move(result));
}

std::vector<DeclaredArgument> SourceKernel::arguments_of(std::size_t kernel,
                                                         const Parameters& parameters,
                                                         const ProblemSize& size) const {
  const Instance instance{parts_->problem, size};
  std::vector<DeclaredArgument> all;
  for (const std::size_t position : parts_->problem->program.calls.at(kernel).arguments) {
    const Argument& argument = parts_->problem->arguments[position];
    DeclaredArgument& declared =
        all.emplace_back(DeclaredArgument{argument.name, argument.is_array() && !argument.texture});
    const ElementType type = type_of(argument, parameters).element;
    if (argument.texture) {
      declared.type = element_type<std::uint64_t>();
    } else if (!argument.is_custom && argument.members.empty()) {
      declared.type = type;
    }
    if (!declared.is_array) {
      declared.bytes = passed_bytes(instance, position, parameters, [](std::size_t /*array*/) {
                         return 0;
                       }).size();
    } else if (argument.count) {
      declared.bytes =
          static_cast<std::size_t>(argument.count->integer(instance.shared_bindings())) *
          argument.lanes * type.bytes;
    }
  }
  return all;
}

TuningResult SourceKernel::tune(const IKernelSizeOptimizer& service, const ProblemSize& size,
                                const SourceTuningOptions& options) const {
  const Workload workload{parts_->absolute_file, {{size}}};
  if (workload.source().digest() != parts_->source.digest()) {
    throw InputError(parts_->absolute_file.string() +
                     ": it or its kernel has changed since it was read; make a new SourceKernel");
  }
  return tune_for_service(workload, options, store_of(service));
}

}  // namespace launchfit
