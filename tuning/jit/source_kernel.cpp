#include <spdlog/fmt/fmt.h>

#include <map>
#include <mutex>

#include <launchfit/source_kernel.hpp>
#include "config/src/text.hpp"
#include "profiles/src/variants.hpp"
#include "service/variants/store.hpp"
#include "tuning/jit/compiler.hpp"
#include "tuning/jit/kernel_source.hpp"
#include "tuning/jit/loaded_module.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/measure/work_calls.hpp"
#include "tuning/problem/instance.hpp"
#include "tuning/space/model.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit {

using namespace detail;

struct detail::LoadedSource {
  LoadedSource(const CompiledKernel& compiled, CUdevice gpu)
      : device(gpu), signature(compiled.signature), module(compiled) {}

  CUdevice device;
  std::vector<ParameterShape> signature;
  LoadedModule module;
};

struct SourceKernel::Parts {
  explicit Parts(const std::filesystem::path& file)
      : problem(std::make_shared<const Problem>(read_problem(file, Reading::Whole))),
        source(*problem) {}

  /// Threads that want one job wait for one compile, and others go on.
  std::shared_ptr<const LoadedSource> load(const CompileJob& job, int ordinal,
                                           IVariantStore& store) {
    std::unique_lock table{mutex};
    Slot& slot = slots[{ordinal, cache_key(job, "")}];
    table.unlock();
    const std::lock_guard lock{slot.mutex};
    if (slot.code) return slot.code;
    const Compilation made = compile_once(job, Nvrtc{}, cache);
    if (!made.cache_fault.empty()) store.report(made.cache_fault, made.cache_fault, false);
    const CudaDriver& driver = CudaDriver::get();
    const CUdevice device = driver.devices.at(static_cast<std::size_t>(ordinal));
    const DeviceScope scope{driver, device};
    return slot.code = std::make_shared<const LoadedSource>(made.kernel, device);
  }

  /// Or else why it must not be launched.
  std::variant<CompiledVariant, std::string> prepare(const Instance& instance,
                                                     Parameters parameters, Origin origin,
                                                     IVariantStore& store) {
    const Target target = store.target({});
    Geometry geometry;
    try {
      geometry = instance.geometry(parameters);
    } catch (const InputError& error) {
      return error.what();
    }
    FittedGeometry fitted = fit_geometry(geometry, instance.size(), target);
    if (fitted.fault) return *fitted.fault;
    Variant variant{std::move(parameters), fitted.launch};
    variant.launch.origin = origin;
    try {
      const auto code =
          load(source.job_for(variant, architecture_of(target.device.major, target.device.minor)),
               target.ordinal, store);
      fitted = code->module.fit(geometry, instance.size(), target);
      if (fitted.fault) return *fitted.fault;
      return CompiledVariant{std::move(variant), code};
    } catch (const CompileFailure& failure) {
      return fmt::format("it does not compile: {}", failure.what());
    }
  }

  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const LoadedSource> code;
  };

  const std::shared_ptr<const Problem> problem;
  const KernelSource source;
  const KernelCache cache = KernelCache::from_environment();
  std::mutex mutex;
  std::map<std::pair<int, std::string>, Slot> slots;
};

SourceKernel::SourceKernel(const std::filesystem::path& problem)
    : parts_(std::make_shared<Parts>(problem)) {}

CompiledVariant SourceKernel::variant_for(const IKernelSizeOptimizer& service,
                                          const ProblemSize& size) const {
  const Problem& problem = *parts_->problem;
  check_variant_key(problem.tool, problem.index, size);
  const Instance instance{parts_->problem, size};
  const Space space = instance.space();
  IVariantStore& store = store_of(service);
  const VariantOffers found =
      store.offers({problem.tool, problem.index, instance.size(), /*reads_output=*/true});

  for (const VariantOffer& offer : found.ranked) {
    const TunedVariant& kept = *offer.variant;
    if (!kept.pins.empty()) continue;
    const Origin origin = offer.origin_for(instance.size(), found.usage);
    const bool is_stale = kept.origin != Origin::Pinned && !kept.fingerprint.empty() &&
                          !kept.fingerprint.starts_with(parts_->source.digest());
    const std::optional<Point> point = space.model().point_of(kept.parameters);
    std::variant<CompiledVariant, std::string> result{
        is_stale ? "the kernel has changed since it was tuned"
                 : "its parameters are not in the space"};
    if (point && !is_stale)
      result = parts_->prepare(instance, space.model().parameters_of(*point), origin, store);
    if (auto* const ready = std::get_if<CompiledVariant>(&result)) return std::move(*ready);
    store.report(offer.place(),
                 fmt::format("{}: not served for size {}: {}; tune again", offer.place(),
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
  return std::get<CompiledVariant>(std::move(result));
}

void CompiledVariant::launch_checked(CUstream_st* stream, const KernelArgument* arguments,
                                     std::size_t count) const {
  std::vector<ParameterShape> shapes(count);
  std::vector<void*> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (arguments[i].is_integer) shapes[i].kind = ParameterShape::Kind::Integer;
    if (arguments[i].is_real) shapes[i].kind = ParameterShape::Kind::Real;
    shapes[i].bytes = arguments[i].bytes;
    values[i] = const_cast<void*>(arguments[i].value);
  }
  if (const auto fault = signature_fault(code_->signature, shapes)) throw ArgumentError(*fault);
  const DeviceScope scope{CudaDriver::get(), code_->device};
  code_->module.launch(variant_.launch, stream, values.data());
}

void CompiledVariant::set_constant(CUstream_st* stream, const std::string& name, const void* data,
                                   std::size_t bytes) const {
  const DeviceScope scope{CudaDriver::get(), code_->device};
  if (!code_->module.set_variable(name, address_of(data), bytes, stream)) {
    throw ArgumentError(
        fmt::format("the kernel has no variable {} with {}; declare it outside any namespace",
                    in_quotes(name), variant_.parameters.text()));
  }
}

}  // namespace launchfit
