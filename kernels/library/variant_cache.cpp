#include "kernels/library/variant_cache.hpp"

#include <algorithm>

#include "kernels/gpu_resources.hpp"

namespace launchfit {
namespace detail::inline kernels {
namespace {

/// Enough to keep a node's cores compiling, and few enough for the search to learn in between.
constexpr int least_group = 16;

CompiledVariant load_from(const KernelCode& code, const FamilySpace& family, Variant variant) {
  const Instantiation made = family.instantiate(variant.parameters);
  variant.launch = {{1, 1, 1, made.threads, 1, 1}, made.shared_bytes, variant.launch.origin};
  const CompiledVariant loaded = code.load(made.kernel, std::move(variant));
  return family.is_dependent ? loaded.as_dependent() : loaded;
}

}  // namespace

TuningOptions options_of(const FamilyJob& job) {
  TuningOptions options = job.options;
  std::ranges::copy(job.family.ranking, std::back_inserter(options.search.ranking));
  options.timing.group = std::max(options.timing.group, least_group);
  return options;
}

void require_array(const char* what, const void* array, int element_bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(array);
  if (address != 0 && address % static_cast<std::uintptr_t>(element_bytes) == 0) return;
  throw ArgumentError(std::string{what} + (address == 0 ? " is null" : " is not aligned") +
                      "; give GPU memory at a multiple of " + std::to_string(element_bytes) +
                      " bytes");
}

void require_apart(const char* what, const void* output, const void* input, std::int64_t bytes) {
  const std::int64_t gap =
      reinterpret_cast<std::intptr_t>(output) - reinterpret_cast<std::intptr_t>(input);
  if (std::abs(gap) < bytes)
    throw ArgumentError(std::string{what} + " overlaps the output; give the output its own array");
}

void stop_by_default(TuningOptions& options, std::size_t trials) {
  StopRules& stop = options.search.stop;
  if (!stop.trials && !stop.time && !stop.fraction && !stop.target_us &&
      !stop.trials_without_progress)
    stop.trials = trials;
}

VariantCache::Key VariantCache::key_of(Family family, const Shape& shape) {
  int ordinal = 0;
  cudart::check(cudaGetDevice(&ordinal), "finding the current GPU");
  return {family, ordinal, shape};
}

const ReadyKernel* VariantCache::find(Family family, const Shape& shape) {
  const Key key = key_of(family, shape);
  const std::lock_guard lock{mutex_};
  const auto found = table_.find(key);
  return found == table_.end() ? nullptr : found->second;
}

const ReadyKernel& VariantCache::add(Family family, const Shape& shape, const FamilySpace& space,
                                     Variant variant) {
  const Key key = key_of(family, shape);
  std::unique_lock lock{mutex_};
  const KernelCode& code = code_.try_emplace(space.source, service_, space.source).first->second;
  lock.unlock();
  KernelChoice choice{variant.parameters, variant.launch.origin};
  ReadyKernel ready{load_from(code, space, std::move(variant)), std::move(choice)};
  lock.lock();
  if (!table_.contains(key)) table_[key] = &all_.emplace_back(std::move(ready));
  return *table_[key];
}

TuningProblem VariantCache::problem_of(const FamilyJob& job, CUstream_st* stream) const {
  const FamilySpace& family = job.family;
  const KernelCode code{service_, family.source};
  // A call of a few microseconds must not be timed with a search for its kernel.
  const auto loaded = std::make_shared<std::list<CompiledVariant>>();
  const auto launch = [job, code, loaded](const Variant& variant, CUstream_st* on) {
    const auto found = std::ranges::find_if(*loaded, [&](const CompiledVariant& each) {
      return each.variant().parameters == variant.parameters;
    });
    if (found == loaded->end()) {
      loaded->push_front(load_from(code, job.family, variant));
    } else {
      loaded->splice(loaded->begin(), *loaded, found);
    }
    job.launch(loaded->front(), on);
  };
  const auto compile = [code,
                        instantiate = family.instantiate](const std::vector<Parameters>& group) {
    std::vector<std::string> kernels;
    kernels.reserve(group.size());
    for (const Parameters& parameters : group) kernels.push_back(instantiate(parameters).kernel);
    code.compile_ahead(kernels);
  };
  return {.space = family.space,
          .launch = launch,
          .size = family.size,
          .checks = job.checks,
          .in_place = job.in_place,
          .name = family.name,
          .index = family.index,
          .version = kernels_version,
          .stream = stream,
          .prepare = compile,
          .fingerprint = family.fingerprint};
}

Variant VariantCache::serve_or_predict(const FamilyJob& job) const {
  return launchfit::serve_or_predict(service_, problem_of(job, nullptr), options_of(job));
}

Variant VariantCache::serve_or_tune(const FamilyJob& job, CUstream_st* stream) const {
  return launchfit::serve_or_tune(service_, problem_of(job, stream), options_of(job));
}

TuningResult VariantCache::tune(Family family, const FamilyJob& job, CUstream_st* stream) {
  TuningResult result = launchfit::tune(service_, problem_of(job, stream), options_of(job));
  const std::lock_guard lock{mutex_};
  std::erase_if(table_, [&](const auto& row) { return std::get<Family>(row.first) == family; });
  return result;
}

}  // namespace detail::inline kernels

KernelLibrary::KernelLibrary(const IKernelSizeOptimizer& service, KernelLibraryOptions options)
    : cache_(std::make_shared<detail::VariantCache>(service, std::move(options))) {}

}  // namespace launchfit
